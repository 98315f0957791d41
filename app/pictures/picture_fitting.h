#pragma once

#include <QImage>

#include "core/ops/source_data.h"

namespace sw {

/// The picture at that size. `format` has four channels of the depth to keep. Null if there is not enough memory.
QImage fittedPicture(QImage picture, QSize size, QImage::Format format, PictureRecipe::Fit fit);

}  // namespace sw
