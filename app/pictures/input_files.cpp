#include "app/pictures/input_files.h"

#include <QTextStream>
#include <cmath>

#include "app/pictures/picture_fitting.h"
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

/// How each channel of an input comes from a pixel of red, green, blue and alpha.
class ChannelRecipes {
public:
    ChannelRecipes(const PictureRecipe& recipe, const TensorType& type, int64_t channels)
        : recipe_(recipe), type_(type), channels_(channels) {
        for (const auto& [name, numbers] : {std::pair{"mean", &recipe.mean}, {"std", &recipe.deviation}})
            if (numbers->size() > 1 && std::ssize(*numbers) != channels)
                throw Error("{} has {} numbers, for {} channels", quote(name), numbers->size(), channels);
        if (normalizes() && !isFloat(type.dtype) && !type.quantization)
            throw Error(R"("mean" and "std" need floats or a quantized type, not {})", toString(type.dtype));
    }

    int64_t count() const { return channels_; }
    int64_t sourceOf(int64_t channel) const { return recipe_.isBgr && channel < 3 ? 2 - channel : channel; }

    Number stored(double brightness, int64_t channel) const {
        if (!normalizes()) return storedBrightness(brightness, type_);
        const auto entry = [&](const std::vector<double>& numbers, double otherwise) {
            return numbers.empty() ? otherwise : numbers[channel % std::ssize(numbers)];
        };
        const double real = (brightness - entry(recipe_.mean, 0)) / entry(recipe_.deviation, 1);
        const auto& grid = type_.quantization;
        return grid ? std::nearbyint(real / grid->scale) + static_cast<double>(grid->zeroPoint) : real;
    }

private:
    bool normalizes() const { return !recipe_.mean.empty() || !recipe_.deviation.empty(); }

    const PictureRecipe& recipe_;
    const TensorType& type_;
    int64_t channels_;
};

/// `Sample` is the type of each of the picture's four channels.
template <typename Sample>
void copyPixels(const QImage& picture, const PictureAxes& axes, const ChannelRecipes& recipes, Tensor& tensor) {
    constexpr int64_t levels = 1 << (8 * sizeof(Sample));
    const int64_t channels = recipes.count();
    Tensor stored(tensor.dtype(), {channels, levels});
    for (int64_t i = 0; i < stored.count(); ++i)
        stored.set(i, recipes.stored(static_cast<double>(i % levels) / (levels - 1), i / levels));

    const Dims strides = rowMajorStrides(tensor.dims());
    const int64_t channelStride = axes.channel ? strides[*axes.channel] : 0;
    visitDType(tensor.dtype(), [&]<typename T>(T) {
        const auto table = stored.elements<T>();
        for (int y = 0; y < picture.height(); ++y) {
            const auto* pixel = reinterpret_cast<const Sample*>(picture.constScanLine(y));
            T* cell = tensor.elements<T>().data() + y * strides[axes.row];
            for (int x = 0; x < picture.width(); ++x, pixel += 4, cell += strides[axes.column]) {
                if (channels == 1) {
                    *cell = table[(299 * pixel[0] + 587 * pixel[1] + 114 * pixel[2] + 500) / 1000];  // ITU-R BT.601
                } else {
                    for (int64_t c = 0; c < channels; ++c)
                        cell[c * channelStride] = table[c * levels + pixel[recipes.sourceOf(c)]];
                }
            }
        }
    });
}

/// Floats are taken as they are, whatever their range.
void copyFloatPixels(const QImage& picture, const PictureAxes& axes, const ChannelRecipes& recipes, Tensor& tensor) {
    const Dims strides = rowMajorStrides(tensor.dims());
    const int64_t channels = recipes.count();
    for (int y = 0; y < picture.height(); ++y) {
        const auto* pixel = reinterpret_cast<const float*>(picture.constScanLine(y));
        for (int x = 0; x < picture.width(); ++x, pixel += 4) {
            const bool isGrey = pixel[0] == pixel[1] && pixel[1] == pixel[2];
            const double grey = isGrey ? pixel[0] : 0.299 * pixel[0] + 0.587 * pixel[1] + 0.114 * pixel[2];
            for (int64_t c = 0; c < channels; ++c) {
                const double value = channels == 1 ? grey : pixel[recipes.sourceOf(c)];
                if (!isFloat(tensor.dtype()) && (std::isnan(value) || value < 0 || value > 1))
                    throw Error("it holds {}, and only floats from 0 to 1 can become {}", value,
                                toString(tensor.dtype()));
                tensor.set(
                    y * strides[axes.row] + x * strides[axes.column] + (axes.channel ? c * strides[*axes.channel] : 0),
                    recipes.stored(value, c));
            }
        }
    }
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

LoadedInput loadPicture(const fs::path& path, const TensorType& type, const PictureRecipe& recipe) {
    Picture read = readPicture(path);
    const auto axes = pictureAxesOf(type.shape, recipe.roles);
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
        loaded.notes.push_back(fmt::format("{} was resized from {}×{} to {}×{} (rows by columns){}",
                                           quote(path.string()), picture.height(), picture.width(), wanted.height(),
                                           wanted.width(),
                                           recipe.fit == PictureRecipe::Fit::Crop        ? ", cropped about its centre"
                                           : recipe.fit == PictureRecipe::Fit::Letterbox ? ", between grey bars"
                                                                                         : ""));
        picture = fittedPicture(std::move(picture), wanted, format, recipe.fit);
    }
    picture.convertTo(format);
    if (picture.isNull()) throw fileError(path, "cannot be brought to {}: there is not enough memory", toString(dims));
    try {
        (isReal ? copyFloatPixels
         : deep ? copyPixels<uint16_t>
                : copyPixels<uint8_t>)(picture, *axes, {recipe, type, channels}, loaded.tensor);
    } catch (const Error& error) {
        throw fileError(path, "does not suit its input: {}", error.what());
    }
    return loaded;
}

}  // namespace

LoadedInput loadInput(const fs::path& path, const std::string& name, const TensorType& type,
                      const PictureRecipe& recipe) {
    LoadedInput loaded = isArrayFile(path) ? loadArray(path, name, type) : loadPicture(path, type, recipe);
    if (isArrayFile(path) && recipe != PictureRecipe{.roles = recipe.roles})
        loaded.notes.push_back(fmt::format(
            "{} is an array, so it is taken as it is, and not prepared as a picture would be", quote(path.string())));
    loaded.tensor = loaded.tensor.withQuantization(type.quantization);
    return loaded;
}

std::vector<std::string> readLabels(const fs::path& path) {
    std::vector<std::string> labels;
    for (const QString& line : QTextStream(QByteArray::fromStdString(readFile(path))).readAll().split('\n'))
        labels.push_back(line.trimmed().toStdString());
    while (!labels.empty() && labels.back().empty()) labels.pop_back();
    return labels;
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
