#include "core/ops/catalogue.h"

#include <algorithm>

#include <unordered_map>
#include "core/ops/quantized_form.h"
#include "core/ops/spelling.h"

namespace sw {

std::span<const Operator> allOperators() {
    static const std::vector<Operator> all = [] {
        using namespace ops;
        std::vector<Operator> made;
        for (auto* make : std::initializer_list<Operator (*)()>{input,
                                                                constant,
                                                                output,
                                                                identity,
                                                                eltwise,
                                                                biasAdd,
                                                                unary,
                                                                clip,
                                                                ops::select,
                                                                conv,
                                                                dense,
                                                                ops::matmul,
                                                                activation,
                                                                softmax,
                                                                normalize,
                                                                dropout,
                                                                embedding,
                                                                attention,
                                                                lstm,
                                                                gru,
                                                                lrn,
                                                                rnn,
                                                                rotary,
                                                                deformConv,
                                                                einsum,
                                                                determinant,
                                                                loss,
                                                                pool,
                                                                reduce,
                                                                resize,
                                                                topK,
                                                                cumulative,
                                                                nonZero,
                                                                compress,
                                                                ops::unique,
                                                                nms,
                                                                gridSample,
                                                                affineGrid,
                                                                roiAlign,
                                                                colToImage,
                                                                unpool,
                                                                reshape,
                                                                flatten,
                                                                squeeze,
                                                                unsqueeze,
                                                                transpose,
                                                                concat,
                                                                split,
                                                                slice,
                                                                gather,
                                                                scatter,
                                                                pad,
                                                                expand,
                                                                tile,
                                                                triangle,
                                                                spaceToBatch,
                                                                batchToSpace,
                                                                spaceToDepth,
                                                                depthToSpace,
                                                                cropOrPad,
                                                                oneHot,
                                                                reverseSequence,
                                                                updateCache,
                                                                cast,
                                                                quantize,
                                                                dequantize,
                                                                ops::shapeOf,
                                                                filled,
                                                                range,
                                                                eye,
                                                                dft,
                                                                stft,
                                                                windowFunction,
                                                                melMatrix,
                                                                block,
                                                                branch,
                                                                loop,
                                                                scan,
                                                                sequence,
                                                                opaque})
            made.push_back(withQuantizedForm(make()));
        return made;
    }();
    return all;
}

const Operator* findOperator(std::string_view name) {
    static const auto byName = [] {
        std::unordered_map<std::string_view, const Operator*> map;
        for (const Operator& op : allOperators()) map[op.name] = &op;
        return map;
    }();
    if (const auto exact = byName.find(name); exact != byName.end()) return exact->second;
    const auto all = allOperators();
    const auto found = std::ranges::find_if(all, [&](const Operator& op) { return equalIgnoringCase(op.name, name); });
    return found == all.end() ? nullptr : &*found;
}

bool applies(const Operator& op, const Attributes& attrs, std::string_view attribute) {
    return std::ranges::all_of(op.conditions, [&](const Condition& condition) {
        if (std::ranges::count(condition.attributes, attribute) == 0) return true;
        return condition.values.empty() ? attrs.has(condition.other) && attrs[condition.other] != false
                                        : std::ranges::count(condition.values, attrs[condition.other]) > 0;
    });
}

Role roleOf(const Node& node) {
    const Operator* op = findOperator(node.op);
    return op ? op->role : Role::Compute;
}

std::string_view toString(Family family) {
    switch (family) {
        case Family::Data: return "Data";
        case Family::Arithmetic: return "Arithmetic";
        case Family::Window: return "Window";
        case Family::Layout: return "Layout";
        case Family::Layer: return "Layer";
        case Family::Sizes: return "Sizes";
        case Family::Foreign: return "Foreign";
        case Family::Signal: return "Signal";
        case Family::Control: return "Control";
        case Family::Type: break;
    }
    return "Type";
}

}  // namespace sw
