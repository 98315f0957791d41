#pragma once

#include "core/infer/inference.h"

namespace sw {

using TrialSizes = std::map<std::string, int64_t>;

/// The value to try for a free size that nothing decides: one item for a batch, else enough to see something.
inline int64_t usualTrialSize(size_t axis) {
    return axis == 0 ? 1 : 64;
}

/// That value for each name in the inputs' shapes.
TrialSizes usualTrialSizes(const Graph& model, const Inference& inference);

/// A value for each name in the inputs' shapes, keeping those that are `fixed`. Names that nodes relate get values
/// that agree, and the usual ones grow where a window would not fit into them.
TrialSizes chooseTrialSizes(const Graph& model, const Inference& inference, const TrialSizes& fixed);

/// `fixed`, and in its place what the data for some inputs says of their names.
TrialSizes withSizesOf(const std::map<std::string, Tensor>& feeds, const Graph& model, const Inference& inference,
                       TrialSizes fixed);

}  // namespace sw
