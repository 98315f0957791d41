#include "app/pictures/tensor_picture.h"

#include <QBuffer>
#include <algorithm>
#include <cmath>

#include "core/tensor/error.h"
#include "core/tensor/picture_axes.h"
#include "core/tensor/statistics.h"

namespace sw {
namespace {

/// The values that show as black and as white.
std::pair<double, double> displayRange(const Tensor& tensor) {
    if (tensor.dtype() == DType::UInt8) return {0, 255};
    const Statistics statistics = statisticsOf(tensor);
    if (statistics.minimum >= 0 && statistics.maximum <= 1) return {0, 1};
    if (statistics.minimum == statistics.maximum) return {statistics.minimum - 1, statistics.maximum + 1};
    return {statistics.minimum, statistics.maximum};
}

}  // namespace

QImage toPicture(const Tensor& tensor, const AxisRoles& roles) {
    const Dims& dims = tensor.dims();
    const auto axes = pictureAxesOf(toShape(dims), roles);
    if (!axes || tensor.count() == 0) return {};
    const int64_t rows = dims[axes->row];
    const int64_t columns = dims[axes->column];
    const int64_t channels = axes->channel ? dims[*axes->channel] : 1;
    const int64_t items = tensor.count() / (rows * columns * channels);
    const auto across = static_cast<int64_t>(std::ceil(std::sqrt(items)));
    const int64_t down = (items + across - 1) / across;
    if (std::max(across * columns, down * rows) > INT32_MAX) return {};
    QImage picture(static_cast<int>(across * columns), static_cast<int>(down * rows),
                   channels == 4 ? QImage::Format_RGBA8888 : QImage::Format_RGBX8888);
    if (picture.isNull()) return {};
    picture.fill(Qt::black);

    const auto [black, white] = displayRange(tensor);
    const double gain = 255 / (white - black);
    const Dims strides = rowMajorStrides(dims);
    const int64_t channelStride = channels > 1 ? strides[*axes->channel] : 0;
    const int64_t painted = std::max<int64_t>(channels, 3);
    visitDType(tensor.dtype(), [&, origin = black]<typename T>(T) {
        for (int64_t line = 0; line < items * rows; ++line) {
            const int64_t item = line / rows;
            const T* cell =
                tensor.elements<T>().data() + item * rows * columns * channels + line % rows * strides[axes->row];
            uchar* pixel =
                picture.scanLine(static_cast<int>(item / across * rows + line % rows)) + item % across * columns * 4;
            for (int64_t x = 0; x < columns; ++x, pixel += 4, cell += strides[axes->column]) {
                for (int64_t c = 0; c < painted; ++c) {
                    const double level = (static_cast<double>(cell[c * channelStride]) - origin) * gain + 0.5;
                    pixel[c] = level > 0 ? static_cast<uchar>(std::min(level, 255.0)) : 0;  // NaN is black.
                }
            }
        }
    });
    return picture;
}

std::string encodePng(const QImage& picture) {
    QBuffer buffer;
    if (!picture.save(&buffer, "PNG")) throw Error("the picture cannot be encoded as a PNG");
    return buffer.data().toStdString();
}

}  // namespace sw
