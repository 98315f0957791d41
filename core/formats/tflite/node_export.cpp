#include "core/formats/tflite/node_export.h"

#include <utility>

#include "core/formats/tflite/remembered.h"
#include "core/formats/tflite/rules.h"
#include "core/ops/quantization.h"
#include "core/ops/quantized_form.h"
#include "core/ops/tflite_arithmetic.h"
#include "core/primitives/transposed_tensor.h"

namespace sw::tflite {
namespace {

Symbol sizeFor(const Size& size, const std::vector<Symbol>& candidates) {
    SubgraphWriter& writer = *candidates[0].writer;
    if (size.isNumber()) return writer.integers({size.number()});
    for (const Symbol candidate : candidates) {
        for (int64_t axis = 0; axis < candidate.rank(); ++axis) {
            const Size factor = exactDiv(size, candidate.shape()[axis]);
            if (!factor.isNumber()) continue;
            const std::array type{makeFact(DType::Int32, {candidate.rank()})};
            const Symbol all = writer.emit({.type = "SHAPE", .options = {{"output_type", 2}}}, {candidate}, type)[0];
            return all.then("slice", {{"starts", Dims{axis}}, {"ends", Dims{axis + 1}}}) *
                   static_cast<double>(factor.number());
        }
    }
    return {};
}

}  // namespace

Symbol NodeExport::input(int port) const {
    return port < inputCount() - std::ssize(attrs.wired()) ? inputs[port] : Symbol();
}

const Fields& NodeExport::remembered() const {
    return rememberedOf(typed.node.extras);
}

Dims NodeExport::integers(std::string_view name) const {
    if (attrs.isWired(name)) throw Unsupported("its {} is not known before the graph runs", quote(name));
    return attrs[name].isNumber() ? Dims{attrs.integer(name)} : attrs.integers(name);
}

int64_t NodeExport::axis(std::string_view name, int rank) const {
    return axes(name, rank)[0];
}

Dims NodeExport::axes(std::string_view name, int rank) const {
    Dims listed = integers(name);
    for (int64_t& each : listed) each += each < 0 ? rank : 0;
    const std::vector<int> all = allAxes(rank);
    return listed.empty() ? Dims(all.begin(), all.end()) : listed;
}

Symbol NodeExport::attribute(std::string_view name) const {
    return attrs.isWired(name) ? asInt32(inputs[portOf(name)]) : writer.integers(integers(name));
}

Fields NodeExport::activation() const {
    return {{"activation", std::ranges::find(fusedActivations, attrs.word("activation")) - fusedActivations.begin()}};
}

void NodeExport::requireDefaults(std::initializer_list<std::string_view> names) const {
    for (const AttributeSpec& spec : typed.checked.op->attributes)
        if (std::ranges::count(names, spec.name) > 0)
            require(attrs[spec.name] == spec.fallback,
                    fmt::format("{} for {}", toBriefJson(attrs[spec.name]), quote(spec.name)));
}

void NodeExport::require(bool holds, std::string_view what) const {
    if (!holds) throw Unsupported("TFLite has no {} with {}", typed.node.op, what);
}

std::vector<Symbol> NodeExport::emit(std::string_view builtin, const std::vector<Symbol>& operands,
                                     const Fields& options, int version) const {
    const Fields& original = fieldsOf(remembered()["original"]);
    const bool isAsBefore = original["op_type"] == builtin;
    if (isInQuantizedForm(typed.checked) && fact(0).quantization) {
        require(isAsBefore || ops::isExactAsTflite(typed.checked.op->name, *this),
                "these attributes for quantized tensors");
        if (!ops::roundsAsTflite(attrs))
            writer.note("quantized results now round as TFLite's do, and so may be a step away");
    }
    // Those that were kept for writing the operator back whole do not outlast an edit.
    const Fields unread = isAsBefore && !original.find("inputs") ? fieldsOf(original["attributes"]) : Fields();
    return writer.emit({.type = std::string(builtin), .options = merged(unread, options), .version = version}, operands,
                       typed.findings.outputs);
}

Symbol NodeExport::again(const std::vector<Symbol>& others, const Fields& changes) const {
    Node node{.op = typed.node.op, .attrs = merged(typed.node.attrs, changes)};
    for (const auto& [name, value] : changes)
        if (value.isNull()) node.attrs.erase(name);
    return writer.apply(std::move(node), others)[0];
}

Symbol NodeExport::activated(Symbol value) const {
    if (attrs.is("activation", "none")) return value;
    Fields bounds{{"min", attrs.is("activation", "relu1") ? -1 : 0}};
    if (!attrs.is("activation", "relu")) bounds.append("max", attrs.is("activation", "relu1") ? 1 : 6);
    if (value.fact().quantization) bounds.append("rounding_rule", "tflite");
    return value.then("clip", bounds);
}

Symbol sizesFor(const Shape& shape, Symbol near, bool allowsFree) {
    const auto freeCount = std::ranges::count_if(shape, [](const Size& size) { return !size.isNumber(); });
    allowsFree = allowsFree && std::ranges::count(shape, Size(0)) == 0;
    if (shape.empty()) return near.writer->integers({});
    std::vector<Symbol> candidates{near};
    candidates.insert(candidates.end(), near.writer->inputs().begin(), near.writer->inputs().end());
    std::vector<Symbol> sizes;
    for (const Size& size : shape) {
        Symbol found = allowsFree && freeCount == 1 && !size.isNumber() ? Symbol() : sizeFor(size, candidates);
        if (!found && !std::exchange(allowsFree, false)) return {};
        sizes.push_back(found ? found : near.writer->integers({-1}));
    }
    return near.writer->apply({.op = "concat", .attrs = {{"axis", 0}}}, sizes)[0];
}

Symbol reshaped(Symbol value, const Shape& shape) {
    if (value.data() && toDims(shape)) return value.writer->constant(value.data()->reshaped(*toDims(shape)));
    const Symbol sizes = sizesFor(shape, value, true);
    if (!sizes) throw Unsupported("the sizes of {} cannot be found as the model runs", toString(shape));
    return value.writer->emit({.type = "RESHAPE"}, {value, sizes}, std::array{withShape(value.fact(), shape)})[0];
}

Symbol transposed(Symbol value, const std::vector<int>& order) {
    if (std::ranges::is_sorted(order)) return value;
    SubgraphWriter& writer = *value.writer;
    const Symbol narrow = writer.sourceOf(value, "DEQUANTIZE");
    const Symbol stored = narrow.data() ? narrow : value;
    if (!stored.data()) return value.then("transpose", {{"order", order}});
    Symbol moved =
        writer.constant(prim::transposed(*stored.data(), order).withQuantization(stored.fact().quantization));
    TensorEntry& entry = writer.entry(moved);
    entry.name = writer.entry(stored).name;
    entry.scales = writer.entry(stored).scales;
    if (entry.scales.steps.size() > 1) entry.scales.axis = std::ranges::find(order, entry.scales.axis) - order.begin();
    if (stored == value) return moved;
    moved = writer.emit({.type = "DEQUANTIZE"}, {moved}, std::array{withShape(value.fact(), moved.shape())})[0];
    writer.entry(moved).name = writer.entry(value).name;
    return moved;
}

Symbol positionsUpTo(const Size& count, Symbol near) {
    const Symbol limit = sizesFor({count}, near);
    const std::array positions{makeFact(DType::Int32, {count})};
    return near.writer->emit({.type = "RANGE"}, {limit.like(0), reshaped(limit, {}), limit.like(1)}, positions)[0];
}

Symbol asInt32(Symbol value) {
    if (value.fact().dtype == DType::Int32) return value;
    const Symbol narrow = value.writer->sourceOf(value, "CAST");
    if (narrow && narrow.fact().dtype == DType::Int32) return narrow;
    if (value.fact().dtype == DType::Int64) value = value.then("clip", {{"min", INT32_MIN}, {"max", INT32_MAX}});
    return value.then("cast", {{"dtype", "int32"}});
}

}  // namespace sw::tflite
