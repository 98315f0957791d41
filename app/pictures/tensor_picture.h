#pragma once

#include <QImage>

#include "core/tensor/axis_roles.h"
#include "core/tensor/tensor.h"

namespace sw {

/// A tensor whose shape shows pictures, as one picture: batch items stand in a grid. Floats in 0..1 and uint8 keep
/// their brightness; anything else is stretched from its minimum to its maximum. Null if the shape shows none.
QImage toPicture(const Tensor& tensor, const AxisRoles& roles = {});

/// The bytes of a PNG file.
std::string encodePng(const QImage& picture);

}  // namespace sw
