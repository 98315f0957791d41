#include "core/ops/catalogue.h"
#include "core/ops/common.h"

namespace sw::ops {
namespace {

constexpr int64_t mostParts = 65536;

InputList concatInputs(const Attributes&, int written) {
    InputList inputs{{}, true};
    for (int k = 0; k < std::max(written, 1); ++k) inputs.ports.push_back({fmt::format("part {}", k + 1)});
    return inputs;
}

std::vector<Fact> inferConcat(const Rule& rule) {
    Shape shape = rule.input(0).shape;
    const int joined = rule.axis("axis", rule.input(0).rank());
    for (int port = 1; port < rule.inputCount(); ++port) {
        rule.requireSameType(0, port);
        if (rule.input(port).quantization != rule.input(0).quantization) {
            Rule::fail(Code::DTypeMismatch, {0, port}, "cannot join parts that are quantized differently");
        }
        rule.requireRank(port, rule.input(0).rank(), "every part, like the first");
        for (int axis = 0; axis < std::ssize(shape); ++axis) {
            const Size& size = rule.input(port).shape[axis];
            if (axis == joined) {
                shape[axis] = shape[axis] + size;
                continue;
            }
            rule.requireEqualSizes({0, axis}, {port, axis}, "cannot join its parts",
                                   fmt::format("Only axis {} may differ.", joined));
            if (size.isNumber() || shape[axis].isUnknown()) shape[axis] = size;
        }
    }
    return {withShape(rule.input(0), std::move(shape))};
}

std::vector<Ref> lowerConcat(const Lowering& node) {
    std::vector<Ref> parts;
    for (const auto& part : node.inputs) parts.push_back(*part);
    return {prim::concat(parts, node.axis("axis", parts[0].rank()))};
}

int partCount(const Attributes& attrs) {
    const int64_t parts = attrs["sizes"].isList() ? std::ssize(attrs["sizes"].list())
                          : attrs.has("parts")    ? attrs.integer("parts")
                                                  : 1;
    return static_cast<int>(std::clamp<int64_t>(parts, 1, mostParts));
}

void validateSplit(const Rule& rule) {
    if (!rule.attrs.has("parts") && !rule.attrs["sizes"].isList())
        Rule::failAttribute("parts", R"(needs "parts", or a list of "sizes")");
    if (!rule.attrs.has("parts")) return;
    if (rule.attrs.integer("parts") > mostParts) Rule::failAttribute("parts", "can make at most {} parts", mostParts);
    rule.requireLength("sizes", rule.attrs.integer("parts"), "part");
}

Shape partSizes(const Rule& rule, const Size& whole) {
    const int parts = partCount(rule.attrs);
    if (!rule.attrs.has("sizes")) {
        // As ONNX has it, the last part is the smaller.
        Shape sizes(parts, ceilDiv(whole, parts));
        sizes.back() = whole - sizes[0] * (parts - 1);
        if (sizes.back().isNumber() && sizes.back().number() < 0) {
            Rule::fail(Code::NotDivisible, {0}, "cannot make {} even parts of {}", parts, whole.number());
        }
        return sizes;
    }
    Shape sizes = rule.counts("sizes").value_or(unknownShape(parts));
    Size total;
    for (const Size& size : sizes) total = total + size;
    if (std::ssize(sizes) != parts) Rule::failAttribute("sizes", "has {} sizes for {} parts", sizes.size(), parts);
    if (knownDifferent(total, whole)) {
        Rule::fail({Code::ShapeMismatch,
                    fmt::format("has parts that add up to {}, on an axis of {}", total.number(), whole.number()),
                    {0},
                    "sizes"});
    }
    return sizes;
}

std::vector<Fact> inferSplit(const Rule& rule) {
    const Fact& data = rule.input(0);
    const int axis = rule.axis("axis", data.rank());
    std::vector<Fact> parts;
    for (const Size& size : partSizes(rule, data.shape[axis])) parts.emplace_back(alike(data)).shape[axis] = size;
    return parts;
}

std::vector<Ref> lowerSplit(const Lowering& node) {
    const int axis = node.axis("axis", node.input(0).rank());
    std::vector<Ref> parts;
    for (int64_t start = 0; const Fact& part : node.results) {
        parts.push_back(node.input(0).narrow(axis, start, part.shape[axis].number()));
        start += part.shape[axis].number();
    }
    return parts;
}

}  // namespace

Operator concat() {
    return {.name = "concat",
            .family = Family::Layout,
            .help = "Joins tensors along an axis.",
            .aliases = "concatenate cat join stack",
            .inputs = {{{"part 1"}}, true},
            .attributes = {{.name = "axis",
                            .type = AttributeType::Integer,
                            .help = "The axis along which the parts follow each other.",
                            .required = true}},
            .inputsFor = concatInputs,
            .infer = inferConcat,
            .lower = lowerConcat,
            .caption = axisCaption,
            .start = [](const Fact* input) { return Starter{{{"axis", looksChannelsFirst(input) ? 1 : -1}}}; },
            .moves = Moves::All};
}

Operator split() {
    return {.name = "split",
            .family = Family::Layout,
            .help = "Cuts a tensor along an axis, with an output for each part.",
            .aliases = "chunk unbind",
            .inputs = {{{"data"}}},
            .attributes = {{"axis", AttributeType::Integer, "The axis to cut.", 0},
                           sizesAttribute("sizes",
                                          "The size of each part. Without it they are even, the last perhaps smaller.",
                                          false),
                           {.name = "parts",
                            .type = AttributeType::Integer,
                            .help = "How many parts, unless sizes is a list.",
                            .minimum = 1}},
            .outputCount = partCount,
            .validate = validateSplit,
            .infer = inferSplit,
            .lower = lowerSplit,
            .caption = axisCaption,
            .start =
                [](const Fact* input) { return Starter{{{"axis", looksChannelsFirst(input) ? 1 : -1}, {"parts", 2}}}; },
            .moves = Moves::First};
}

}  // namespace sw::ops
