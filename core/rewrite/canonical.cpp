#include "core/rewrite/canonical.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/io/hash.h"
#include "core/ops/constants.h"

namespace sw {
namespace {

/// Null where the attribute cannot say it.
Value writtenFormOf(const AttributeSpec& spec, const Fact& wired) {
    if (spec.name == "dtype") return toString(wired.dtype);
    if (!wired.constant || spec.name == "scale" || spec.name.ends_with("zero_point")) return {};
    const Value::List values = elementValues(*wired.constant);
    if (spec.type == AttributeType::Integers || spec.type == AttributeType::Reals) return values;
    if (spec.type == AttributeType::Pairs && values.size() % 2 == 0) {
        Value::List pairs;
        for (size_t k = 0; k < values.size() / 2; ++k)
            pairs.emplace_back(Value::List{values[k], values[k + values.size() / 2]});
        return pairs;
    }
    const bool isNumber = spec.type == AttributeType::Integer || spec.type == AttributeType::Real;
    return isNumber && values.size() == 1 && !values[0].isBool() ? values[0] : Value();
}

/// Calls `write` for each, the last port first.
void forEachKnownWiredAttribute(const NodeAt& at,
                                const std::function<void(std::string_view, const Value&, ptrdiff_t port)>& write) {
    if (!at.checked().isSound()) return;
    const std::vector<const AttributeSpec*> wired = at.checked().attrs.wired();
    const std::vector<Source>& sources = at.graph.sources(at.slot);
    ptrdiff_t port = std::ssize(sources);
    for (auto spec = wired.rbegin(); spec != wired.rend(); ++spec) {
        const Fact* fact = at.inference.fact(sources[--port]);
        if (const Value value = fact ? writtenFormOf(**spec, *fact) : Value(); !value.isNull())
            write((*spec)->name, value, port);
    }
}

/// Files keep most reals as float32, and people type them shorter than that.
Value roundedReals(const Value& value, DType precision) {
    if (value.isWhole()) return value.integer();
    if (value.isNumber()) return elementValue(value.real(), precision);
    if (!value.isList()) return value;
    Value::List rounded;
    for (const Value& each : value.list()) rounded.push_back(roundedReals(each, precision));
    return rounded;
}

bool isEverywhere(const Value& value, int64_t number) {
    if (!value.isList()) return value == number;
    return std::ranges::all_of(value.list(), [&](const Value& each) { return isEverywhere(each, number); });
}

bool saysTheUsual(const AttributeSpec& spec, const Value& value) {
    if (value.isNull() || value == roundedReals(spec.fallback, DType::Float32)) return true;
    if (spec.name == "strides" || spec.name == "dilations" || spec.name == "steps") return isEverywhere(value, 1);
    return (spec.fallback == "valid" || spec.name == "output_padding") && isEverywhere(value, 0);
}

Value countedFromEnd(const Value& axes, int rank) {
    if (!axes.isList()) return axes.isInteger() && axes.integer() >= 0 ? Value(axes.integer() - rank) : axes;
    Value::List counted;
    for (const Value& axis : axes.list()) counted.push_back(countedFromEnd(axis, rank));
    return counted;
}

int rankForAxes(const NodeAt& at) {
    const bool addsAxes = at.checked().op->name == "unsqueeze" || at.checked().op->name == "one_hot";
    const std::vector<Source>& sources = at.graph.sources(at.slot);
    const Fact* fact = at.inference.fact(addsAxes || sources.empty() ? Source{at.slot} : sources[0]);
    return fact ? fact->rank() : 0;
}

/// Flags that speak of a case which the other attributes rule out.
void dropIdleFlags(Fields& attrs) {
    if (attrs["shape"].isList() && std::ranges::count(attrs["shape"].list(), Value(0)) == 0) attrs.erase("allow_zero");
    if (!listOf(attrs["axes"]).empty()) attrs.erase("skip_if_no_axes");
    if (attrs["sizes"].isList()) attrs.erase("parts");
}

}  // namespace

std::optional<Tensor> constantAt(const Graph& graph, const Inference& inference, Source source) {
    const Fact* fact = inference.fact(source);
    if (!fact || !graph.node(source.slot) || fact->items) return std::nullopt;
    if (fact->constant) return fact->constant->withQuantization(fact->quantization);
    const CheckedNode& node = inference.checked(source.slot);
    if (!node.is(Role::Constant) || node.ownsWeights) return std::nullopt;
    return constantData(node).withQuantization(fact->quantization);
}

Node withAttributesWritten(const NodeAt& at) {
    Node node = at.node();
    forEachKnownWiredAttribute(at, [&](std::string_view name, const Value& value, ptrdiff_t port) {
        node.attrs.set(name, value);
        node.inputs.erase(node.inputs.begin() + port);
    });
    while (!node.inputs.empty() && !node.inputs.back().isWired()) node.inputs.pop_back();
    return node;
}

bool Canonical::isCommutative() const {
    static const Value::List modes{"sum", "mean",      "prod",     "min",       "max",     "squared_diff", "eq",
                                   "ne",  "logic_and", "logic_or", "logic_xor", "bit_and", "bit_or",       "bit_xor"};
    return op->name == "eltwise" && operands.size() == 2 && attrs.size() == (attrs.find("activation") ? 2 : 1) &&
           std::ranges::count(modes, attrs["mode"]) > 0;
}

Fields Canonical::attrsAtRank(int otherRank) const {
    Fields counted = attrs;
    for (const AttributeSpec& spec : op->attributes) {
        if (otherRank == 0 || (spec.name != "axis" && spec.name != "axes") || !attrs.find(spec.name)) continue;
        counted.set(spec.name, countedFromEnd(attrs[spec.name], otherRank));
        if (counted[spec.name] == countedFromEnd(spec.fallback, otherRank)) counted.erase(spec.name);
    }
    return counted;
}

std::string Canonical::key() const {
    return std::string(op->name) + toJson(attrs);
}

Canonical canonicalOf(const NodeAt& at, Dependence most) {
    const CheckedNode& checked = at.checked();
    Canonical canonical{checked.op, {}, at.graph.sources(at.slot), rankForAxes(at)};
    Fields written;
    forEachKnownWiredAttribute(at, [&](std::string_view name, const Value& value, ptrdiff_t port) {
        if (at.inference.dependence(canonical.operands[port].slot) > most) return;
        written.set(name, value);
        canonical.operands.erase(canonical.operands.begin() + port);
    });
    while (!canonical.operands.empty() && canonical.operands.back().slot == noSlot) canonical.operands.pop_back();
    const Fact* result = at.inference.fact({at.slot});
    const DType precision = result ? realTypeFor(result->dtype) : DType::Float32;
    for (const AttributeSpec& spec : checked.op->attributes) {
        const Value* known = written.find(spec.name);
        if (!known && checked.attrs[spec.name] == spec.fallback) continue;
        const Value value = roundedReals(known ? *known : checked.attrs[spec.name], precision);
        if (!saysTheUsual(spec, value)) canonical.attrs.append(std::string(spec.name), value);
    }
    dropIdleFlags(canonical.attrs);
    canonical.attrs = canonical.attrsAtRank(canonical.rank);
    return canonical;
}

std::vector<std::string> describeDifferences(const Operator& op, const Fields& expected, const Fields& found) {
    std::vector<std::string> differences;
    for (const auto& entry : merged(expected, found)) {
        const std::string& name = entry.first;
        if (expected[name] == found[name]) continue;
        const auto spec = std::ranges::find(op.attributes, name, &AttributeSpec::name);
        const auto text = [&](const Value& value) {
            if (!value.isNull()) return toBriefJson(value);
            if (spec == op.attributes.end()) return std::string("left out");
            if (!spec->fallback.isNull()) return toBriefJson(spec->fallback);
            return std::string(spec->implied.empty() ? "left out" : spec->implied);
        };
        differences.push_back(fmt::format("{} is {}, not {}", name, text(found[name]), text(expected[name])));
    }
    return differences;
}

uint64_t sampleHashOf(const Tensor& tensor) {
    constexpr int64_t sampleBytes = 512;
    const std::string_view bytes = tensor.byteView();
    const int64_t rest = std::max<int64_t>(tensor.byteCount() - sampleBytes, 0);
    uint64_t hash = hashOf(toString(tensor.type()));
    for (const int64_t start : {int64_t{0}, rest / 2, rest}) hash = hashOf(bytes.substr(start, sampleBytes), hash);
    return hash;
}

}  // namespace sw
