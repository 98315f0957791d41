#include <numeric>

#include "core/formats/tflite/rules.h"
#include "core/primitives/indexing.h"

// Operators that join tensors, cut them, and pick from them.
namespace sw::tflite {
namespace {

Part vectorOf(OperationImport& op, DType dtype, const Dims& values) {
    return op.constant(Tensor::of(dtype, {std::ssize(values)}, {values.begin(), values.end()}));
}

/// The bounds of a STRIDED_SLICE, entry by entry.
struct SliceSpec {
    SliceSpec(OperationImport& op, int rank) : steps(op.requireIntegers(3)) {
        const auto isSet = [&](const std::string& mask, size_t entry) {
            return (op.integer(mask + "_mask") >> entry & 1) != 0;
        };
        if (op.flag("offset") || steps.size() > 31) throw Unsupported("its ends are offsets, or too many");
        int64_t named = 0;
        for (size_t k = 0; k < steps.size(); ++k) named += isSet("ellipsis", k) || isSet("new_axis", k) ? 0 : 1;
        int64_t axis = 0;
        int64_t resultAxis = 0;
        for (size_t k = 0; k < steps.size(); ++k) {
            if (isSet("ellipsis", k)) {
                axis += rank - named;
                resultAxis += rank - named;
            } else if (isSet("new_axis", k)) {
                added.push_back(resultAxis++);
            } else {
                const bool shrinks = isSet("shrink_axis", k);
                entries.push_back({k, axis, isSet("begin", k) && !shrinks, isSet("end", k) && !shrinks, shrinks});
                if (shrinks) dropped.push_back(axis);
                resultAxis += shrinks ? 0 : 1;
                ++axis;
            }
        }
    }

    struct Entry {
        size_t index;
        int64_t axis;
        bool startsAtEdge;
        bool endsAtEdge;
        bool shrinks;
    };

    Dims steps;
    std::vector<Entry> entries;
    Dims dropped;
    Dims added;
};

Part addKnownSlice(OperationImport& op, const SliceSpec& spec, const Dims& begin, const Dims& end) {
    if (begin.size() != spec.steps.size() || end.size() != spec.steps.size())
        throw Unsupported("its bounds have different lengths");
    std::array<Dims, 4> lists;
    for (const auto& [k, axis, startsAtEdge, endsAtEdge, shrinks] : spec.entries) {
        const int64_t step = shrinks ? 1 : spec.steps[k];
        if (startsAtEdge && endsAtEdge && step == 1) continue;
        const int64_t edge = step > 0 ? INT32_MAX : INT32_MIN;
        lists[0].push_back(!startsAtEdge ? begin[k] : step > 0 ? 0 : -1);
        lists[1].push_back(endsAtEdge || (shrinks && begin[k] == -1) ? edge : shrinks ? begin[k] + 1 : end[k]);
        lists[2].push_back(axis);
        lists[3].push_back(step);
    }
    if (lists[0].empty()) return op.input(0);
    Fields attrs{{"starts", lists[0]}, {"ends", lists[1]}, {"axes", lists[2]}};
    if (lists[3] != Dims(lists[3].size(), 1)) attrs.append("steps", lists[3]);
    return op.add("slice", {op.input(0)}, attrs);
}

Part addComputedSlice(OperationImport& op, const SliceSpec& spec) {
    if (spec.entries.size() != spec.steps.size())
        throw Unsupported("its bounds are computed, and it has an ellipsis or new axes");
    const auto bound = [&](int input, bool SliceSpec::Entry::* isAtEdge, int64_t forwards, int64_t backwards) {
        Dims masked;
        Dims edges;
        for (const SliceSpec::Entry& entry : spec.entries) {
            masked.push_back(entry.*isAtEdge ? 1 : 0);
            edges.push_back(spec.steps[entry.index] > 0 ? forwards : backwards);
        }
        const Part given = op.input(input);
        return masked == Dims(masked.size()) ? given
                                             : op.add("select", {vectorOf(op, DType::Bool, masked),
                                                                 vectorOf(op, given.fact.dtype, edges), given});
    };
    return op.add("slice",
                  {op.input(0), bound(1, &SliceSpec::Entry::startsAtEdge, 0, -1),
                   bound(2, &SliceSpec::Entry::endsAtEdge, INT32_MAX, INT32_MIN)},
                  {{"starts", "wired"}, {"ends", "wired"}, {"steps", spec.steps}});
}

Parts importStridedSlice(OperationImport& op) {
    const SliceSpec spec(op, op.input(0).fact.rank());
    Part x = op.integers(1) && op.integers(2) ? addKnownSlice(op, spec, *op.integers(1), *op.integers(2))
                                              : addComputedSlice(op, spec);
    if (!spec.dropped.empty()) x = op.add("squeeze", {x}, {{"axes", spec.dropped}});
    if (!spec.added.empty()) x = op.add("unsqueeze", {x}, {{"axes", spec.added}});
    return {x.isInner ? x : op.add("identity", {x})};
}

/// A size of -1 is all that is left.
Parts importSlice(OperationImport& op) {
    if (op.integers(1) && op.integers(2) && op.integers(1)->size() == op.integers(2)->size()) {
        const Dims starts = *op.integers(1);
        Dims ends = *op.integers(2);
        for (size_t k = 0; k < ends.size(); ++k) ends[k] = ends[k] < 0 ? INT32_MAX : starts[k] + ends[k];
        return op.addAll("slice", {op.input(0)}, {{"starts", starts}, {"ends", ends}});
    }
    const Part sizes = op.input(2);
    const Part takesAll = op.add("eltwise", {sizes, vectorOf(op, sizes.fact.dtype, {-1})}, {{"mode", "eq"}});
    const Part ends = op.add("select", {takesAll, vectorOf(op, sizes.fact.dtype, {INT32_MAX}),
                                        op.add("eltwise", {op.input(1), sizes}, {{"mode", "sum"}})});
    return op.addAll("slice", {op.input(0), op.input(1), ends}, {{"starts", "wired"}, {"ends", "wired"}});
}

Parts importReverse(OperationImport& op) {
    const Dims axes = op.requireIntegers(1);
    const Dims back(axes.size(), -1);
    return op.addAll("slice", {op.input(0)},
                     {{"starts", back}, {"ends", Dims(axes.size(), INT32_MIN)}, {"axes", axes}, {"steps", back}});
}

Parts importConcatenation(OperationImport& op) {
    if (op.flag("activation")) throw Unsupported("its fused activation is not supported");
    return op.addAll("concat", op.inputs(), {{"axis", op.option("axis")}});
}

Parts importPack(OperationImport& op) {
    Parts parts = op.inputs();
    for (Part& part : parts) part = op.add("unsqueeze", {part}, {{"axes", Dims{op.integer("axis")}}});
    return op.addAll("concat", parts, {{"axis", op.option("axis")}});
}

Parts importUnpack(OperationImport& op) {
    Parts parts =
        op.addAll("split", {op.input(0)}, {{"axis", op.option("axis")}, {"parts", op.operation.outputs.size()}});
    for (Part& part : parts) part = op.add("squeeze", {part}, {{"axes", Dims{op.integer("axis")}}});
    return parts;
}

Parts importSplit(OperationImport& op) {
    op.option("count");
    return op.addAll("split", {op.input(1)}, {{"axis", op.requireInteger(0)}, {"parts", op.operation.outputs.size()}});
}

Parts importSplitV(OperationImport& op) {
    op.option("count");
    const Part x = op.input(0);
    const int64_t axis = op.requireInteger(2);
    Dims sizes = op.requireIntegers(1);
    if (const auto rest = std::ranges::find(sizes, -1); rest != sizes.end()) {
        const int rank = x.fact.rank();
        if (axis < -rank || axis >= rank || !x.fact.shape[(axis + rank) % rank].isNumber())
            throw Unsupported("the size of one of its parts is not known");
        *rest = x.fact.shape[(axis + rank) % rank].number() - std::accumulate(sizes.begin(), sizes.end(), int64_t{1});
    }
    return op.addAll("split", {x}, {{"axis", axis}, {"sizes", sizes}});
}

Parts importGather(OperationImport& op) {
    const int64_t batchAxes = op.integer("batch_dims");
    if (batchAxes == 0) return op.addAll("gather", op.inputs(), {{"axis", op.option("axis")}});
    if (op.integer("axis") != batchAxes)
        throw Unsupported("it picks along another axis than the first after its batch");
    return op.addAll("gather", {op.input(0), op.add("unsqueeze", {op.input(1)}, {{"axes", Dims{-1}}})},
                     {{"mode", "nd"}, {"batch_axes", batchAxes}});
}

Parts importOneHot(OperationImport& op) {
    const auto one = [&](int input) { return op.add("reshape", {op.input(input)}, {{"shape", Dims{1}}}); };
    // Ours counts a negative index from the end, and TFLite's is off throughout.
    const Part indices = op.input(0);
    const int64_t depth = op.requireInteger(1);
    const auto scalar = [&](int64_t value) { return op.constant(Tensor::filled(indices.fact.dtype, {}, value)); };
    const Part inRange =
        op.add("select", {op.add("eltwise", {indices, scalar(0)}, {{"mode", "lt"}}), scalar(depth), indices});
    return op.addAll("one_hot", {inRange, op.add("concat", {one(3), one(2)}, {{"axis", 0}})},
                     {{"depth", depth}, {"axis", op.option("axis")}});
}

Parts importScatterNd(OperationImport& op) {
    Parts shape;
    const Value sizes = op.attribute(2, shape);
    const Part zeros = op.add("filled", shape, {{"dtype", op.result().type}, {"shape", sizes}});
    return op.addAll("scatter", {zeros, op.input(0), op.input(1)}, {{"reduction", "sum"}});
}

Symbols exportConcat(NodeExport& node) {
    if (node.inputs.size() == 1 && node.fact(0).quantization == node.result().quantization) return {node.input()};
    const auto isOnGrid = [&](Symbol part) { return part.fact().quantization == node.result().quantization; };
    node.require(node.result().dtype == DType::UInt8 || std::ranges::all_of(node.inputs, isOnGrid),
                 "parts of different scales");
    return node.emit("CONCATENATION", node.inputs, {{"axis", node.attrs["axis"]}});
}

Symbols exportSplit(NodeExport& node) {
    const Symbol x = node.input();
    const int64_t axis = node.axis("axis", x.rank());
    const Symbol along = reshaped(node.writer.integers({axis}), {});
    const Fields options{{"count", node.typed.checked.outputCount}};
    Shape sizes;
    for (const Fact& part : node.typed.findings.outputs) sizes.push_back(part.shape[axis]);
    if (!node.attrs.has("sizes") && (!toDims(sizes) || sizes.front() == sizes.back()))
        return node.emit("SPLIT", {along, x}, options);
    return node.emit(
        "SPLIT_V", {x, toDims(sizes) ? node.writer.integers(*toDims(sizes)) : node.attribute("sizes"), along}, options);
}

Symbols exportSlice(NodeExport& node) {
    constexpr int mostAxes = 5;
    const Symbol x = node.input();
    node.require(x.rank() <= mostAxes, "more than 5 axes");
    const Symbol starts = node.attribute("starts");
    const Symbol ends = node.attribute("ends");
    node.require(starts.shape()[0].isNumber(), "a count of bounds that is not known");
    Dims axes = node.axes("axes", x.rank());
    axes.resize(starts.shape()[0].number());
    // Each axis takes its entry of the bounds, and the others any entry, which their masks hide.
    Dims entries(x.rank());
    Dims steps(x.rank(), 1);
    int64_t whole = (int64_t{1} << x.rank()) - 1;
    for (int64_t k = 0; const int64_t axis : axes) {
        if (node.attrs.has("steps"))
            steps[axis] = std::clamp<int64_t>(node.integers("steps")[k], -INT32_MAX / 2, INT32_MAX / 2);
        entries[axis] = k++;
        whole &= ~(int64_t{1} << axis);
    }
    if (axes.empty()) return {x};
    const auto spread = [&](Symbol bounds) {
        if (!bounds.data()) return bounds.then("gather", {}, {node.writer.integers(entries)});
        Dims values;
        for (const int64_t entry : entries)
            values.push_back((whole >> values.size() & 1) != 0 ? 0 : bounds.data()->at(entry).integer());
        return node.writer.integers(values);
    };
    return node.emit("STRIDED_SLICE", {x, spread(starts), spread(ends), node.writer.integers(steps)},
                     {{"begin_mask", whole}, {"end_mask", whole}});
}

/// Each index becomes a position in the flattened data.
Symbol gatheredElements(const NodeExport& node) {
    const Symbol x = node.input();
    const std::optional<Dims> sizes = toDims(x.shape());
    const std::optional<Dims> picked = toDims(node.input(1).shape());
    node.require(sizes && picked && elementCount(*sizes) <= INT32_MAX, "single elements of a tensor of free size");
    const int64_t axis = node.axis("axis", x.rank());
    Dims strides = rowMajorStrides(*sizes);
    const int64_t step = std::exchange(strides[axis], 0);
    Tensor starts(DType::Int32, *picked);
    prim::forEachIndex(*picked, [&](const Dims& index, int64_t flat) { starts.set(flat, prim::dot(index, strides)); });
    const Symbol indices = asInt32(node.input(1));
    const Symbol fromFront = eltwise("floor_mod", indices, indices.like((*sizes)[axis]));
    return reshaped(x, {elementCount(*sizes)})
        .then("gather", {}, {fromFront * indices.like(step) + node.writer.constant(starts)});
}

Symbols exportTriangle(NodeExport& node) {
    const Symbol x = node.input();
    node.require(x.rank() <= 4, "more than 4 axes");
    const Symbol rows = positionsUpTo(x.shape().end()[-2], x).then("unsqueeze", {{"axes", Dims{1}}});
    const Symbol above = positionsUpTo(x.shape().back(), x) - rows;
    const Symbol kept = eltwise(node.attrs.boolean("upper") ? "ge" : "le", above, node.attribute("diagonal"));
    return {kept.then("select", {}, {x, x.like(0)})};
}

Symbols exportGather(NodeExport& node) {
    if (node.attrs.is("mode", "elements")) return {gatheredElements(node)};
    const Symbol x = node.input();
    Symbol indices = node.input(1);
    node.require(node.attrs["batch_axes"] == 0, "batch axes");
    const bool isNd = node.attrs.is("mode", "nd");
    const int64_t axis = isNd ? 0 : node.axis("axis", x.rank());
    // TFLite refuses an index that counts from the end.
    const Symbol isNegative = eltwise("lt", indices, indices.like(0));
    if (isNegative.data() && std::ranges::count(isNegative.data()->elements<bool>(), true) > 0) {
        const int64_t count = isNd ? indices.shape().back().number() : 1;
        const Symbol sizes = sizesFor({x.shape().begin() + axis, x.shape().begin() + axis + count}, x);
        indices = asInt32(indices);
        indices = isNegative.then("select", {}, {indices + (isNd ? sizes : reshaped(sizes, {})), indices});
    }
    return isNd ? node.emit("GATHER_ND", {x, indices}) : node.emit("GATHER", {x, indices}, {{"axis", axis}});
}

}  // namespace

void addSliceRules(Rules& rules) {
    constexpr auto kept = ImportRule::Kept;
    rules.imports.insert({{"STRIDED_SLICE", {importStridedSlice, kept}},
                          {"SLICE", {importSlice, kept}},
                          {"REVERSE_V2", {importReverse, kept}},
                          {"CONCATENATION", {importConcatenation}},
                          {"PACK", {importPack}},
                          {"UNPACK", {importUnpack}},
                          {"SPLIT", {importSplit}},
                          {"SPLIT_V", {importSplitV}},
                          {"GATHER", {importGather}},
                          {"ONE_HOT", {importOneHot}},
                          {"SCATTER_ND", {importScatterNd}}});
    rules.imports["GATHER_ND"] = {
        [](OperationImport& op) { return op.addAll("gather", op.inputs(), {{"mode", "nd"}}); }};
    rules.imports["WHERE"] = {
        [](OperationImport& op) { return op.addAll("transpose", op.addAll("nonzero", op.inputs())); }};
    rules.imports["EMBEDDING_LOOKUP"] = {
        [](OperationImport& op) {
            const Part rows = op.add("gather", {op.input(1), op.input(0)});
            return Parts{rows.fact.quantization && isFloat(op.resultType()) ? op.add("dequantize", {rows}) : rows};
        },
        kept};
    rules.imports["REVERSE_SEQUENCE"] = {
        [](OperationImport& op) {
            return op.addAll("reverse_sequence", op.inputs(),
                             {{"batch_axis", op.option("batch_axis")}, {"time_axis", op.option("time_axis")}});
        },
        kept};
    rules.exports.insert({{"concat", exportConcat},
                          {"split", exportSplit},
                          {"slice", exportSlice},
                          {"gather", exportGather},
                          {"triangle", exportTriangle}});
}

}  // namespace sw::tflite
