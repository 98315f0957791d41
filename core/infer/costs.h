#pragma once

#include "core/infer/inference.h"

namespace sw {

/// Each may be an expression in named sizes, or unknown.
struct Cost {
    /// Elements of the constants that it reads, but for those that only decide shapes.
    Size parameters;
    /// Operations, where a multiply-add counts as two and a function such as exp as one.
    Size arithmetic;
    /// Of its results, as if nothing were fused or shared. An `output` holds none of its own.
    Size bytes;
};

/// Of a node that uses blocks, that of all they hold: a loop's body counts once, and so does each branch that may run.
Cost costOf(const Graph& graph, const Inference& inference, Slot slot);
/// A constant with several readers counts once.
Cost totalCost(const Graph& graph, const Inference& inference);
Cost totalCost(const Graph& graph, const Inference& inference, const std::vector<Slot>& nodes);

/// The most bytes that are alive at once, of the values that follow from the inputs, when the nodes run one by one and
/// each result has a buffer of its own. Named sizes count as 1. `isOneKernel` says which uses of blocks hold nothing
/// more.
Size peakActivationBytes(const Graph& graph, const Inference& inference,
                         const std::function<bool(const Node&)>& isOneKernel);

/// The same parameters, for less work.
Size parametersOf(const Graph& graph, const Inference& inference, const std::vector<Slot>& nodes);

/// A scale or a threshold among the parameters is not.
inline bool isWorthShowing(const Size& parameters) {
    return parameters.isNumber() && parameters.number() >= 8;
}

/// "11.7 M", or an expression as it is.
std::string briefCount(const Size& count);

}  // namespace sw
