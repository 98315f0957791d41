#include "app/pictures/input_files.h"

#include <cmath>

#include "app/pictures/picture_reader.h"
#include "core/io/npy.h"
#include "core/tensor/picture_axes.h"

namespace sw {
namespace {

namespace fs = std::filesystem;

LoadedInput loadArray(const fs::path& path, const TensorType& type) {
    const Dims dims = *toDims(readNpyType(path).shape);
    if (!admits(type.shape, dims)) {
        throw fileError(path, "has the shape {}, but the input's is {}", toString(dims), toString(type.shape));
    }
    const NpyArray array = readNpy(path, type.dtype);
    LoadedInput loaded{array.tensor};
    if (array.storedType != toString(type.dtype)) {
        loaded.notes.push_back(fmt::format("{} was converted from {} to {}", quote(path.string()), array.storedType,
                                           toString(type.dtype)));
    }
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

/// The input's shape, with the picture's own sizes where it has names.
Dims dimsForPicture(const Shape& shape, const PictureAxes& axes, const QImage& picture) {
    Dims dims(shape.size(), 1);
    dims[axes.row] = picture.height();
    dims[axes.column] = picture.width();
    if (axes.channel && !shape[*axes.channel].isNumber()) dims[*axes.channel] = picture.isGrayscale() ? 1 : 3;
    for (size_t axis = 0; axis < dims.size(); ++axis) {
        if (shape[axis].isNumber()) dims[axis] = shape[axis].number();
    }
    return dims;
}

LoadedInput loadPicture(const fs::path& path, const TensorType& type) {
    QImage picture = readPicture(path);
    const auto axes = pictureAxesOf(type.shape);
    if (!axes) {
        throw fileError(
            path, "is a picture, but the input's shape, {}, has no axis of 1, 3 or 4 channels beside rows and columns",
            toString(type.shape));
    }
    const Dims dims = dimsForPicture(type.shape, *axes, picture);
    const int64_t channels = axes->channel ? dims[*axes->channel] : 1;
    if (elementCount(dims) == 0 || elementCount(dims) != dims[axes->row] * dims[axes->column] * channels) {
        throw fileError(path, "is one picture, which does not fill the input's shape, {}", toString(type.shape));
    }

    LoadedInput loaded{Tensor(type.dtype, dims)};
    const bool deep = picture.depth() > 32 || picture.format() == QImage::Format_Grayscale16;
    const QImage::Format format = deep ? QImage::Format_RGBA64 : QImage::Format_RGBA8888;
    const QSize wanted(Number(static_cast<double>(dims[axes->column])).castTo(DType::Int32).as<int>(),
                       Number(static_cast<double>(dims[axes->row])).castTo(DType::Int32).as<int>());
    if (picture.size() != wanted) {
        loaded.notes.push_back(fmt::format("{} was resized from {}×{} to {}×{} (rows by columns)", quote(path.string()),
                                           picture.height(), picture.width(), wanted.height(), wanted.width()));
        if (deep) picture.convertTo(format);  // Scaling would take 16-bit grey down to 8 bits.
        picture = picture.scaled(wanted, Qt::IgnoreAspectRatio, Qt::SmoothTransformation);
    }
    picture.convertTo(format);
    if (picture.isNull()) throw fileError(path, "cannot be brought to {}: there is not enough memory", toString(dims));
    (deep ? copyPixels<uint16_t> : copyPixels<uint8_t>)(picture, *axes, type, loaded.tensor);
    return loaded;
}

}  // namespace

bool isArrayFile(const fs::path& path) {
    const InputFile file(path);
    return extensionOf(path) == ".npy" || (file.size() >= 6 && file.read(1, 5) == "NUMPY");
}

LoadedInput loadInput(const fs::path& path, const TensorType& type) {
    LoadedInput loaded = isArrayFile(path) ? loadArray(path, type) : loadPicture(path, type);
    loaded.tensor = loaded.tensor.withQuantization(type.quantization);
    return loaded;
}

TensorType withRankOf(const fs::path& path, TensorType type) {
    type.shape = naturalTypeOf(path).shape;
    return type;
}

TensorType naturalTypeOf(const fs::path& path) {
    if (isArrayFile(path)) {
        TensorType type = readNpyType(path);
        // It is NumPy's default, and so seldom a choice.
        if (type.dtype == DType::Float64) type.dtype = DType::Float32;
        return type;
    }
    const PictureHeader header = readPictureHeader(path);
    return {DType::Float32, {1, header.size.height(), header.size.width(), header.isGrey ? 1 : 3}};
}

}  // namespace sw
