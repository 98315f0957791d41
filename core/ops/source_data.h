#pragma once

#include "core/ops/attributes.h"
#include "core/tensor/axis_roles.h"
#include "core/tensor/tensor.h"

// What the attributes of a sound `input` or `constant` say.
namespace sw {

/// Without a shape if the input takes any rank.
TensorType declaredType(const Attributes& attrs);
inline bool takesAnyRank(const Attributes& attrs) {
    return attrs.is("shape", "any");
}

/// Its `values` or its `fill`, in these dims; empty if it has neither.
/// Noise takes `ownSeed` on top of the attribute.
std::optional<Tensor> writtenData(const Attributes& attrs, const Dims& dims, int64_t ownSeed = 0);

/// How a picture becomes the values of an `input`.
struct PictureRecipe {
    enum class Fit { Stretch, Crop, Letterbox };

    Fit fit = Fit::Stretch;
    bool isBgr = false;
    /// None, one for all channels, or one for each, in the order of the input's channels.
    std::vector<double> mean;
    std::vector<double> deviation;
    AxisRoles roles;

    bool operator==(const PictureRecipe&) const = default;
};

PictureRecipe pictureRecipeOf(const Attributes& attrs);

}  // namespace sw
