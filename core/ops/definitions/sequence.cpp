#include "core/ops/catalogue.h"
#include "core/ops/common.h"
#include "core/ops/spelling.h"

// Sequences and optionals. Their tensors lie one after another in a vector, so all of these are slices and joins.
namespace sw::ops {
namespace {

Fact sequenceOf(DType dtype, std::vector<Shape> shapes, bool isOptional = false) {
    Size count = 0;
    std::optional<Shape> common = shapes.empty() ? std::nullopt : std::optional(shapes[0]);
    for (const Shape& shape : shapes) {
        count = count + elementCount(shape);
        if (common) common = commonShape(*common, shape);
    }
    Fact fact = makeFact(dtype, {count});
    fact.items = Items{isOptional, std::move(shapes), std::move(common)};
    return fact;
}

Fact uncountedSequenceOf(DType dtype, std::optional<Shape> common) {
    Fact fact = makeFact(dtype, unknownShape(1));
    fact.items = Items{false, {}, std::move(common)};
    return fact;
}

const Items& itemsAt(const Rule& rule, int port) {
    if (!rule.input(port).items)
        Rule::fail(Code::DTypeMismatch, {port}, "needs a sequence, but is given {}", toString(rule.input(port)));
    return *rule.input(port).items;
}

void requirePlainTensor(const Rule& rule, int port) {
    rule.requireUnquantized(port);
    if (rule.input(port).items)
        Rule::fail(Code::DTypeMismatch, {port}, "needs a tensor, but is given a {}", toString(rule.input(port)));
}

/// Counted from the front, or empty if that is not known. `spare` is 1 where the place past the last is allowed too.
std::optional<int64_t> positionIn(const Rule& rule, int64_t spare) {
    const Items& items = itemsAt(rule, 0);
    const Size given = rule.attrs.has("position") ? rule.size("position") : Size(0);
    if (!items.shapes || !given.isNumber()) return std::nullopt;
    const int64_t count = std::ssize(*items.shapes);
    const int64_t position = rule.attrs.has("position") ? given.number() : count - 1 + spare;
    if (position < -count || position >= count + spare)
        Rule::fail(Code::BadIndex, {0}, "has the position {}, in a sequence of {}", position, counted(count, "tensor"));
    return position < 0 ? position + count : position;
}

std::vector<Ref> itemsOf(const Lowering& node) {
    std::vector<Ref> items;
    for (int64_t start = 0; const Shape& shape : *node.fact(0).items->shapes) {
        items.push_back(node.input(0).narrow(0, start, elementCount(shape).number()).reshape(*toDims(shape)));
        start += items.back().count();
    }
    return items;
}

Ref packed(const std::vector<Ref>& items) {
    std::vector<Ref> parts;
    for (const Ref& item : items) parts.push_back(item.flat());
    return prim::concat(parts, 0);
}

/// Where the tensor at the node's position begins in the vector, and how many elements it has.
std::pair<int64_t, int64_t> extentAt(const Lowering& node, int64_t spare) {
    const std::vector<Shape>& shapes = *node.fact(0).items->shapes;
    int64_t position = node.attrs.has("position") ? node.integer("position") : std::ssize(shapes) - 1 + spare;
    if (position < 0) position += std::ssize(shapes);
    int64_t start = 0;
    for (int64_t k = 0; k < position; ++k) start += elementCount(shapes[k]).number();
    return {start, spare > 0 ? 0 : elementCount(shapes[position]).number()};
}

std::vector<Fact> inferMake(const Rule& rule) {
    std::vector<Shape> shapes;
    for (int port = 0; port < rule.inputCount(); ++port) {
        requirePlainTensor(rule, port);
        rule.requireSameType(0, port);
        shapes.push_back(rule.input(port).shape);
    }
    const DType dtype = shapes.empty() ? rule.attrs.dtype("dtype") : rule.input(0).dtype;
    return {sequenceOf(dtype, shapes, rule.attrs.is("mode", "optional"))};
}

std::vector<Ref> lowerMake(const Lowering& node) {
    std::vector<Ref> items;
    for (const auto& input : node.inputs) items.push_back(*input);
    return {packed(items)};
}

std::vector<Fact> inferInsert(const Rule& rule) {
    const Items& items = itemsAt(rule, 0);
    const Fact& added = rule.input(1);
    requirePlainTensor(rule, 1);
    rule.requireSameType(0, 1);
    if (const auto position = positionIn(rule, 1)) {
        std::vector<Shape> shapes = *items.shapes;
        shapes.insert(shapes.begin() + *position, added.shape);
        return {sequenceOf(added.dtype, std::move(shapes))};
    }
    return {uncountedSequenceOf(added.dtype, items.common ? commonShape(*items.common, added.shape) : std::nullopt)};
}

std::vector<Fact> inferErase(const Rule& rule) {
    const auto position = positionIn(rule, 0);
    if (!position) return {uncountedSequenceOf(rule.input(0).dtype, itemsAt(rule, 0).common)};
    std::vector<Shape> shapes = *itemsAt(rule, 0).shapes;
    shapes.erase(shapes.begin() + *position);
    return {sequenceOf(rule.input(0).dtype, std::move(shapes))};
}

std::vector<Ref> lowerInsertOrErase(const Lowering& node) {
    const bool inserts = node.attrs.is("mode", "insert");
    const Ref all = node.input(0);
    const auto [start, count] = extentAt(node, inserts ? 1 : 0);
    std::vector parts{all.narrow(0, 0, start), all.narrow(0, start + count, all.count() - start - count)};
    if (inserts) parts.insert(parts.begin() + 1, node.input(1));
    return {packed(parts)};
}

/// ONNX lets the readers of an optional take a tensor or a sequence too, which is simply there.
bool isOptional(const Fact& fact) {
    return fact.items && fact.items->isOptional;
}

std::vector<Fact> inferAt(const Rule& rule) {
    if (rule.attrs.is("mode", "get") && !isOptional(rule.input(0))) return {rule.input(0)};
    const Items& items = itemsAt(rule, 0);
    if (items.isOptional && items.shapes && items.shapes->empty())
        Rule::fail(Code::BadIndex, {0}, "is given an optional that holds nothing");
    const auto position = positionIn(rule, 0);
    if (!position && !items.common) return {};
    return {makeFact(rule.input(0).dtype, position ? (*items.shapes)[*position] : *items.common)};
}

std::vector<Ref> lowerAt(const Lowering& node) {
    if (node.attrs.is("mode", "get") && !isOptional(node.fact(0))) return {node.input(0)};
    const auto [start, count] = extentAt(node, 0);
    return {node.input(0).narrow(0, start, count).reshape(node.resultDims())};
}

std::vector<Fact> inferLength(const Rule& rule) {
    const bool asksPresence = rule.attrs.is("mode", "has");
    Fact result = makeFact(asksPresence ? DType::Bool : DType::Int64, {});
    if (asksPresence && (!rule.isWired(0) || !isOptional(rule.input(0))))
        result.elements = Shape{rule.isWired(0) ? 1 : 0};
    else
        result.elements = Shape{itemsAt(rule, 0).shapes ? Size(std::ssize(*itemsAt(rule, 0).shapes)) : Size::unknown()};
    return {result};
}

std::vector<Ref> lowerLength(const Lowering& node) {
    return {node.builder.constant(*node.results[0].constant)};
}

std::vector<Fact> inferSplitItems(const Rule& rule) {
    constexpr int64_t mostItems = 1 << 20;
    const Fact& data = rule.input(0);
    requirePlainTensor(rule, 0);
    const int axis = rule.axis("axis", data.rank());
    const Size& whole = data.shape[axis];
    const auto withSize = [&](const Size& size) {
        Shape shape = data.shape;
        shape[axis] = size;
        if (!rule.attrs.has("sizes") && !rule.attrs.boolean("keep_dims")) shape.erase(shape.begin() + axis);
        return shape;
    };
    std::optional<Shape> sizes = rule.attrs.has("sizes") ? rule.counts("sizes") : Shape{1};
    if (sizes &&
        (!rule.attrs.has("sizes") || (rule.attrs.isWired("sizes") && rule.input(rule.portOf("sizes")).rank() == 0))) {
        const Size each = sizes->front();
        if (each == 0) Rule::failAttribute("sizes", "cannot cut parts of 0");
        if (!each.isNumber() || !whole.isNumber())
            return {uncountedSequenceOf(data.dtype, withSize(each == 1 ? each : Size::unknown()))};
        if (whole.number() / each.number() > mostItems)
            Rule::fail(Code::TooLarge, {0}, "can make at most {} parts", mostItems);
        sizes->assign(whole.number() / each.number(), each);
        if (whole.number() % each.number() != 0) sizes->emplace_back(whole.number() % each.number());
    }
    if (!sizes) return {uncountedSequenceOf(data.dtype, withSize(Size::unknown()))};
    std::vector<Shape> shapes;
    Size total = 0;
    for (const Size& size : *sizes) {
        shapes.push_back(withSize(size));
        total = total + size;
    }
    rule.requireSize({0, axis}, total, "parts that add up to that");
    return {sequenceOf(data.dtype, std::move(shapes))};
}

std::vector<Ref> lowerSplitItems(const Lowering& node) {
    const int axis = node.axis("axis", node.input(0).rank());
    if (axis == 0) return {node.input(0).flat()};
    std::vector<Ref> items;
    for (int64_t start = 0; const Shape& shape : *node.results[0].items->shapes) {
        const int64_t size = std::ssize(shape) == node.input(0).rank() ? shape[axis].number() : 1;
        items.push_back(node.input(0).narrow(axis, std::exchange(start, start + size), size));
    }
    return {packed(items)};
}

std::vector<Fact> inferJoin(const Rule& rule) {
    const Items& items = itemsAt(rule, 0);
    const bool stacks = rule.attrs.boolean("stack");
    if (items.shapes && !items.common)
        Rule::fail(Code::BadRank, {0}, "needs tensors of one rank to join, and at least one");
    if (!items.common) return {};
    Shape shape = *items.common;
    const int axis = rule.axis("axis", static_cast<int>(shape.size()) + (stacks ? 1 : 0));
    Size total = items.shapes ? 0 : Size::unknown();
    for (const Shape& each : items.shapes.value_or(std::vector<Shape>())) {
        total = total + (stacks ? 1 : each[axis]);
        for (int k = 0; k < std::ssize(each); ++k)
            if ((stacks || k != axis) && knownDifferent(each[k], items.shapes->front()[k]))
                Rule::fail(Code::ShapeMismatch, {0}, "cannot join {} with {} along axis {}",
                           toString(items.shapes->front()), toString(each), axis);
    }
    if (stacks)
        shape.insert(shape.begin() + axis, total);
    else
        shape[axis] = total;
    return {makeFact(rule.input(0).dtype, shape)};
}

std::vector<Ref> lowerJoin(const Lowering& node) {
    const int axis = node.axis("axis", node.results[0].rank());
    if (axis == 0) return {node.input(0).reshape(node.resultDims())};
    std::vector<Ref> parts = itemsOf(node);
    for (Ref& part : parts) part = node.attrs.boolean("stack") ? part.withAxis(axis) : part;
    return {prim::concat(parts, axis)};
}

struct SequenceMode {
    std::string_view name;
    std::vector<Fact> (*infer)(const Rule&);
    std::vector<Ref> (*lower)(const Lowering&);
};

constexpr auto sequenceModes = std::to_array<SequenceMode>({
    {"make", inferMake, lowerMake},
    {"split", inferSplitItems, lowerSplitItems},
    {"join", inferJoin, lowerJoin},
    {"at", inferAt, lowerAt},
    {"insert", inferInsert, lowerInsertOrErase},
    {"erase", inferErase, lowerInsertOrErase},
    {"length", inferLength, lowerLength},
    {"optional", inferMake, lowerMake},
    {"has", inferLength, lowerLength},
    {"get", inferAt, lowerAt},
});

InputList sequenceInputs(const Attributes& attrs, int written) {
    if (attrs.is("mode", "insert")) return {{{"sequence"}, {"tensor"}}};
    if (attrs.is("mode", "has") || attrs.is("mode", "get")) return {{{"optional", attrs.is("mode", "has")}}};
    if (attrs.is("mode", "optional")) return {{{"tensor", written == 0}}};
    if (!attrs.is("mode", "make")) return {{{attrs.is("mode", "split") ? "tensor" : "sequence"}}};
    InputList inputs{{}, true};
    for (int k = 0; k < written; ++k) inputs.ports.push_back({fmt::format("tensor {}", k + 1)});
    return inputs;
}

void validateSequence(const Rule& rule) {
    const bool takesPosition =
        rule.attrs.is("mode", "at") || rule.attrs.is("mode", "insert") || rule.attrs.is("mode", "erase");
    if (rule.attrs.has("position") && !takesPosition)
        Rule::failAttribute("position", R"(has a "position", which only at, insert and erase take)");
    if (rule.attrs.has("sizes") && !rule.attrs.is("mode", "split"))
        Rule::failAttribute("sizes", R"(has "sizes", which only split takes)");
}

}  // namespace

Operator sequence() {
    using enum AttributeType;
    AttributeSpec dtype =
        optional(dtypeAttribute("For make and optional without inputs, the type of what it would hold."));
    dtype.fallback = "float32";
    return {
        .name = "sequence",
        .family = Family::Control,
        .help = "Makes, reads and changes a list of tensors, or an optional, which holds one or none.",
        .aliases = "list append optional",
        .inputs = {{{"tensor"}}},
        .attributes = {{.name = "mode",
                        .type = Choice,
                        .help = "make and optional take tensors, and split cuts one. join undoes split. has and get "
                                "read an optional.",
                        .required = true,
                        .words = namesOf(sequenceModes)},
                       wirable(Wiring::DecidesShape,
                               {"position", Integer, "For at, insert and erase. The end if left out."}),
                       {"axis", Integer, "For split and join.", 0},
                       sizesAttribute(
                           "sizes", "For split, the size of each part; or wired as a scalar, of all. Ones if left out.",
                           false),
                       {"keep_dims", Bool, "For split without sizes, keeps the axis.", true},
                       {"stack", Bool, "For join, makes the axis a new one.", false},
                       dtype},
        .conditions = {{{"position"}, "mode", {"at", "insert", "erase"}},
                       {{"axis"}, "mode", {"split", "join"}},
                       {{"sizes", "keep_dims"}, "mode", {"split"}},
                       {{"stack"}, "mode", {"join"}}},
        .inputsFor = sequenceInputs,
        .validate = validateSequence,
        .infer = [](const Rule& rule) { return rowOf(sequenceModes, rule.attrs.word("mode")).infer(rule); },
        .lower = [](const Lowering& node) { return rowOf(sequenceModes, node.attrs.word("mode")).lower(node); },
        .caption = modeCaption,
        .start = [](const Fact*) { return Starter{{{"mode", "make"}}}; },
        .takesSequences = true,
        .isRare = true};
}

}  // namespace sw::ops
