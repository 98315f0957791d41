#include "app/pictures/input_files.h"

#include <cmath>

#include "app/pictures/picture_reader.h"
#include "core/io/conversion.h"
#include "core/io/files.h"
#include "core/tensor/picture_axes.h"

namespace sw {
namespace {

namespace fs = std::filesystem;

LoadedInput loadArray(const fs::path& path, const std::string& name, const TensorType& type) {
    LoadedInput loaded;
    const Tensor array = readArray(path, name, type.shape, loaded.notes);
    if (!admits(type.shape, array.dims())) {
        throw fileError(path, "has the shape {}, but the input's is {}", toString(array.dims()), toString(type.shape));
    }
    array.load();
    const Converted converted = convertArray(array, type.dtype, path);
    loaded.tensor = converted.tensor;
    if (array.dtype() != type.dtype && !isTableFile(path)) {
        loaded.notes.push_back(fmt::format("{} was converted from {} to {}", quote(path.string()),
                                           toString(array.dtype()), toString(type.dtype)));
    }
    if (!converted.overflow.empty())
        loaded.notes.push_back(fmt::format("in {}, {}", quote(path.string()), converted.overflow));
    return loaded;
}

/// What a brightness in 0..1 is stored as. Plain int8 is centred on zero.
Number storedBrightness(double brightness, const TensorType& type) {
    if (isFloat(type.dtype)) return brightness;
    if (type.dtype == DType::Bool) return brightness >= 0.5;
    return std::lround(brightness * 255) - (type.dtype == DType::Int8 ? 128 : 0);
}

/// `Sample` is the type of each of the picture's four channels.
template <typename Sample>
void copyPixels(const QImage& picture, const PictureAxes& axes, const TensorType& type, Tensor& tensor) {
    constexpr int levels = 1 << (8 * sizeof(Sample));
    Tensor stored(type.dtype, {levels});
    for (int level = 0; level < levels; ++level) stored.set(level, storedBrightness(level / (levels - 1.0), type));

    const Dims strides = rowMajorStrides(tensor.dims());
    const int64_t channels = axes.channel ? tensor.dims()[*axes.channel] : 1;
    const int64_t channelStride = axes.channel ? strides[*axes.channel] : 0;
    visitDType(type.dtype, [&]<typename T>(T) {
        const auto table = stored.elements<T>();
        for (int y = 0; y < picture.height(); ++y) {
            const auto* pixel = reinterpret_cast<const Sample*>(picture.constScanLine(y));
            T* cell = tensor.elements<T>().data() + y * strides[axes.row];
            for (int x = 0; x < picture.width(); ++x, pixel += 4, cell += strides[axes.column]) {
                if (channels == 1) {
                    *cell = table[(299 * pixel[0] + 587 * pixel[1] + 114 * pixel[2] + 500) / 1000];  // ITU-R BT.601
                } else {
                    for (int64_t c = 0; c < channels; ++c) cell[c * channelStride] = table[pixel[c]];
                }
            }
        }
    });
}

/// Floats are taken as they are, whatever their range.
void copyFloatPixels(const QImage& picture, const PictureAxes& axes, const TensorType& type, Tensor& tensor) {
    const Dims strides = rowMajorStrides(tensor.dims());
    const int64_t channels = axes.channel ? tensor.dims()[*axes.channel] : 1;
    for (int y = 0; y < picture.height(); ++y) {
        const auto* pixel = reinterpret_cast<const float*>(picture.constScanLine(y));
        for (int x = 0; x < picture.width(); ++x, pixel += 4) {
            const bool isGrey = pixel[0] == pixel[1] && pixel[1] == pixel[2];
            const double grey = isGrey ? pixel[0] : 0.299 * pixel[0] + 0.587 * pixel[1] + 0.114 * pixel[2];
            for (int64_t c = 0; c < channels; ++c) {
                const double value = channels == 1 ? grey : pixel[c];
                if (!isFloat(type.dtype) && (std::isnan(value) || value < 0 || value > 1))
                    throw Error("it holds {}, and only floats from 0 to 1 can become {}", value, toString(type.dtype));
                tensor.set(
                    y * strides[axes.row] + x * strides[axes.column] + (axes.channel ? c * strides[*axes.channel] : 0),
                    storedBrightness(value, type));
            }
        }
    }
}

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

/// The input's shape, with the picture's own sizes where it has names.
Dims dimsForPicture(const Shape& shape, const PictureAxes& axes, const Picture& picture) {
    Dims dims(shape.size(), 1);
    dims[axes.row] = picture.image.height();
    dims[axes.column] = picture.image.width();
    if (axes.channel && !shape[*axes.channel].isNumber()) dims[*axes.channel] = picture.isGrey ? 1 : 3;
    for (size_t axis = 0; axis < dims.size(); ++axis) {
        if (shape[axis].isNumber()) dims[axis] = shape[axis].number();
    }
    return dims;
}

LoadedInput loadPicture(const fs::path& path, const TensorType& type) {
    Picture read = readPicture(path);
    const auto axes = pictureAxesOf(type.shape);
    if (!axes) {
        throw fileError(
            path, "is a picture, but the input's shape, {}, has no axis of 1, 3 or 4 channels beside rows and columns",
            toString(type.shape));
    }
    const Dims dims = dimsForPicture(type.shape, *axes, read);
    const int64_t channels = axes->channel ? dims[*axes->channel] : 1;
    if (elementCount(dims) == 0 || elementCount(dims) != dims[axes->row] * dims[axes->column] * channels) {
        throw fileError(path, "is one picture, which does not fill the input's shape, {}", toString(type.shape));
    }

    LoadedInput loaded{Tensor(type.dtype, dims), read.notes};
    QImage picture = std::move(read.image);
    const bool isReal = picture.pixelFormat().typeInterpretation() == QPixelFormat::FloatingPoint;
    const bool deep = picture.depth() > 32 || picture.format() == QImage::Format_Grayscale16;
    const QImage::Format format = isReal ? QImage::Format_RGBA32FPx4
                                  : deep ? QImage::Format_RGBA64
                                         : QImage::Format_RGBA8888;
    const QSize wanted(Number(static_cast<double>(dims[axes->column])).castTo(DType::Int32).as<int>(),
                       Number(static_cast<double>(dims[axes->row])).castTo(DType::Int32).as<int>());
    if (picture.size() != wanted) {
        loaded.notes.push_back(fmt::format("{} was resized from {}×{} to {}×{} (rows by columns)", quote(path.string()),
                                           picture.height(), picture.width(), wanted.height(), wanted.width()));
        picture = resizedPicture(std::move(picture), wanted, format);
    }
    picture.convertTo(format);
    if (picture.isNull()) throw fileError(path, "cannot be brought to {}: there is not enough memory", toString(dims));
    try {
        (isReal ? copyFloatPixels
         : deep ? copyPixels<uint16_t>
                : copyPixels<uint8_t>)(picture, *axes, type, loaded.tensor);
    } catch (const Error& error) {
        throw fileError(path, "does not suit its input: {}", error.what());
    }
    return loaded;
}

}  // namespace

LoadedInput loadInput(const fs::path& path, const std::string& name, const TensorType& type) {
    LoadedInput loaded = isArrayFile(path) ? loadArray(path, name, type) : loadPicture(path, type);
    loaded.tensor = loaded.tensor.withQuantization(type.quantization);
    return loaded;
}

TensorType withRankOf(const fs::path& path, const std::string& name, TensorType type) {
    type.shape = naturalTypeOf(path, name).shape;
    return type;
}

TensorType naturalTypeOf(const fs::path& path, const std::string& name) {
    if (isArrayFile(path)) {
        std::vector<std::string> ignored;
        TensorType type = readArray(path, name, {}, ignored).type();
        if (isTableFile(path)) type.dtype = DType::Float32;
        // It is NumPy's default, and so seldom a choice.
        if (type.dtype == DType::Float64) type.dtype = DType::Float32;
        return type;
    }
    const PictureHeader header = readPictureHeader(path);
    return {DType::Float32, {1, header.size.height(), header.size.width(), header.isGrey ? 1 : 3}};
}

}  // namespace sw
