#include "app/pictures/picture_fitting.h"

#include <algorithm>
#include <cstring>

namespace sw {
namespace {

/// Qt multiplies colour by alpha when it scales, which loses what lies under transparency. So alpha is scaled apart.
template <typename Sample>
QImage scaledApart(QImage picture, QSize size, QImage::Format opaque, Sample full) {
    const QImage::Format format = picture.format();
    const auto forEachPixel = [](QImage& first, QImage& second, auto visit) {
        for (int y = 0; y < first.height(); ++y)
            for (int x = 0; x < first.width(); ++x)
                visit(reinterpret_cast<Sample*>(first.scanLine(y)) + 4 * x,
                      reinterpret_cast<Sample*>(second.scanLine(y)) + 4 * x);
    };
    const auto scaled = [&](const QImage& part) {
        return part.scaled(size, Qt::IgnoreAspectRatio, Qt::SmoothTransformation).convertToFormat(opaque);
    };
    QImage alpha(picture.size(), opaque);
    if (alpha.isNull()) return {};
    forEachPixel(picture, alpha, [&](Sample* colour, Sample* grey) {
        std::fill_n(grey, 3, colour[3]);
        colour[3] = grey[3] = full;
    });
    picture.reinterpretAsFormat(opaque);
    picture = scaled(picture);
    alpha = scaled(alpha);
    if (alpha.isNull()) return {};
    forEachPixel(picture, alpha, [](Sample* colour, const Sample* grey) { colour[3] = grey[0]; });
    picture.reinterpretAsFormat(format);
    return picture;
}

QImage resizedPicture(QImage picture, QSize size, QImage::Format format) {
    const bool hasAlpha = picture.hasAlphaChannel();
    // Scaling would take 16-bit grey down to 8 bits.
    if (hasAlpha || format != QImage::Format_RGBA8888) picture.convertTo(format);
    if (!hasAlpha) return picture.scaled(size, Qt::IgnoreAspectRatio, Qt::SmoothTransformation);
    if (format == QImage::Format_RGBA8888)
        return scaledApart<uint8_t>(std::move(picture), size, QImage::Format_RGBX8888, 0xFF);
    if (format == QImage::Format_RGBA64)
        return scaledApart<uint16_t>(std::move(picture), size, QImage::Format_RGBX64, 0xFFFF);
    return scaledApart<float>(std::move(picture), size, QImage::Format_RGBX32FPx4, 1);
}

/// The largest of these proportions that fits, to the nearest pixel.
QSize sizeWithin(QSize proportions, QSize room) {
    return QSizeF(proportions).scaled(room, Qt::KeepAspectRatio).toSize().expandedTo({1, 1});
}

QRect centredIn(QSize part, QSize whole) {
    return {QPoint((whole.width() - part.width()) / 2, (whole.height() - part.height()) / 2), part};
}

}  // namespace

QImage fittedPicture(QImage picture, QSize size, QImage::Format format, PictureRecipe::Fit fit) {
    if (fit == PictureRecipe::Fit::Crop)
        picture = picture.copy(centredIn(sizeWithin(size, picture.size()), picture.size()));
    if (fit != PictureRecipe::Fit::Letterbox) return resizedPicture(std::move(picture), size, format);
    const QRect place = centredIn(sizeWithin(picture.size(), size), size);
    picture = resizedPicture(std::move(picture), place.size(), format).convertToFormat(format);
    QImage boxed(size, format);
    if (picture.isNull() || boxed.isNull()) return {};
    boxed.fill(QColor(114, 114, 114));  // As YOLO is trained.
    const qsizetype pixelBytes = picture.depth() / 8;
    for (int y = 0; y < place.height(); ++y)
        std::memcpy(boxed.scanLine(place.y() + y) + place.x() * pixelBytes, picture.constScanLine(y),
                    place.width() * pixelBytes);
    return boxed;
}

}  // namespace sw
