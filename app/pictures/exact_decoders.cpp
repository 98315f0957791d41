#include "app/pictures/exact_decoders.h"

#include <tiffio.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <memory>

#include "core/tensor/error.h"
#include "core/tensor/tensor.h"

namespace sw {
namespace {

/// The numbers of a Netpbm file, between which there may be comments.
class NetpbmNumbers {
public:
    explicit NetpbmNumbers(std::string_view bytes) : rest(bytes.substr(2)) {}

    int next() {
        for (size_t skip = 1; skip > 0 && !rest.empty(); rest.remove_prefix(std::min(skip, rest.size())))
            skip = rest[0] == '#' ? rest.find_first_of("\r\n") : rest.find_first_not_of(" \t\r\n");
        int number = 0;
        const auto [end, failure] = std::from_chars(rest.begin(), rest.end(), number);
        if (failure != std::errc() || number < 0) throw Error("is damaged or cut off");
        rest.remove_prefix(end - rest.begin());
        return number;
    }

    std::string_view rest;
};

QImage blankImage(int width, int height, QImage::Format format) {
    QImage image(width, height, format);
    if (image.isNull()) throw Error("is empty, or needs more memory than there is");
    return image;
}

class TiffFile {
public:
    explicit TiffFile(const std::string& path) : file_(nullptr, TIFFClose) {
        const std::unique_ptr<TIFFOpenOptions, void (*)(TIFFOpenOptions*)> options(TIFFOpenOptionsAlloc(),
                                                                                   TIFFOpenOptionsFree);
        const auto quiet = [](TIFF*, void*, const char*, const char*, va_list) { return 1; };
        TIFFOpenOptionsSetErrorHandlerExtR(options.get(), quiet, nullptr);
        TIFFOpenOptionsSetWarningHandlerExtR(options.get(), quiet, nullptr);
        file_.reset(TIFFOpenExt(path.c_str(), "rm", options.get()));
    }

    TIFF* get() const { return file_.get(); }

    template <typename T = uint16_t>
    T field(uint32_t tag) const {
        T value{};
        TIFFGetFieldDefaulted(get(), tag, &value);
        return value;
    }

    int colours() const { return field(TIFFTAG_PHOTOMETRIC) == PHOTOMETRIC_RGB ? 3 : 1; }
    bool isPlain() const { return colours() == 3 || field(TIFFTAG_PHOTOMETRIC) == PHOTOMETRIC_MINISBLACK; }

    bool isPremultiplied() const {
        uint16_t count = 0;
        uint16_t* kinds = nullptr;
        return TIFFGetField(get(), TIFFTAG_EXTRASAMPLES, &count, &kinds) != 0 && count > 0 &&
               kinds[0] == EXTRASAMPLE_ASSOCALPHA;
    }

    /// Empty for one that no picture has.
    std::optional<DType> sampleType() const {
        const int format = field(TIFFTAG_SAMPLEFORMAT);
        return parseDType(fmt::format("{}{}",
                                      format == SAMPLEFORMAT_IEEEFP ? "float"
                                      : format == SAMPLEFORMAT_INT  ? "int"
                                                                    : "uint",
                                      field(TIFFTAG_BITSPERSAMPLE)));
    }

private:
    std::unique_ptr<TIFF, void (*)(TIFF*)> file_;
};

/// Strips are tiles as wide as the picture, and each channel may have tiles of its own.
struct TiffTiles {
    explicit TiffTiles(const TiffFile& file)
        : isTiled(TIFFIsTiled(file.get()) != 0),
          width(file.field<uint32_t>(isTiled ? TIFFTAG_TILEWIDTH : TIFFTAG_IMAGEWIDTH)),
          height(isTiled
                     ? file.field<uint32_t>(TIFFTAG_TILELENGTH)
                     : std::min(file.field<uint32_t>(TIFFTAG_ROWSPERSTRIP), file.field<uint32_t>(TIFFTAG_IMAGELENGTH))),
          channels(file.field(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE ? 1
                                                                             : file.field(TIFFTAG_SAMPLESPERPIXEL)) {}

    void read(const TiffFile& file, uint32_t x, uint32_t y, uint16_t plane, Tensor& samples) const {
        TIFF* tiff = file.get();
        const tmsize_t got =
            isTiled
                ? TIFFReadEncodedTile(tiff, TIFFComputeTile(tiff, x, y, 0, plane), samples.bytes(), samples.byteCount())
                : TIFFReadEncodedStrip(tiff, TIFFComputeStrip(tiff, y, plane), samples.bytes(), samples.byteCount());
        if (got < 0) throw Error("is damaged or cut off");
    }

    bool isTiled;
    int64_t width;
    int64_t height;
    int64_t channels;
};

template <typename Sample>
void copyTile(const Tensor& samples, QPoint corner, int firstChannel, int colours, QImage& image) {
    const Dims& dims = samples.dims();
    for (int y = 0; y < std::min<int64_t>(dims[0], image.height() - corner.y()); ++y) {
        Sample* pixel = reinterpret_cast<Sample*>(image.scanLine(corner.y() + y)) + 4 * corner.x();
        for (int x = 0; x < std::min<int64_t>(dims[1], image.width() - corner.x()); ++x, pixel += 4) {
            for (int c = 0; c < dims[2]; ++c) {
                const auto value = samples.at((y * dims[1] + x) * dims[2] + c).as<Sample>();
                if (firstChannel + c == colours)
                    pixel[3] = value;
                else
                    std::fill_n(pixel + firstChannel + c, colours == 1 ? 3 : 1, value);
            }
        }
    }
}

}  // namespace

std::optional<QImage> decodeDeepNetpbm(std::string_view bytes) {
    if (bytes.size() < 3 || bytes[0] != 'P' || std::string_view("2356").find(bytes[1]) == std::string_view::npos)
        return std::nullopt;
    NetpbmNumbers numbers(bytes);
    const int width = numbers.next();
    const int height = numbers.next();
    const int highest = numbers.next();
    if (highest <= 0xFF) return std::nullopt;
    const bool isGrey = bytes[1] == '2' || bytes[1] == '5';
    const bool isBinary = bytes[1] >= '5';
    const int channels = isGrey ? 1 : 3;
    if (int64_t{width} * height * channels * 2 + (isBinary ? 1 : 0) > std::ssize(numbers.rest))
        throw Error("is cut off: it ends before the picture does");
    QImage image = blankImage(width, height, isGrey ? QImage::Format_Grayscale16 : QImage::Format_RGBX64);
    image.fill(Qt::black);
    const auto* next = reinterpret_cast<const unsigned char*>(numbers.rest.data()) + 1;
    for (int y = 0; y < height; ++y) {
        auto* line = reinterpret_cast<uint16_t*>(image.scanLine(y));
        for (int k = 0; k < width * channels; ++k, next += 2) {
            const int64_t sample = std::min(isBinary ? next[0] << 8 | next[1] : numbers.next(), highest);
            line[isGrey ? k : k / 3 * 4 + k % 3] = static_cast<uint16_t>((sample * 0xFFFF + highest / 2) / highest);
        }
    }
    return image;
}

std::optional<TiffLayout> readTiffLayout(const std::string& path) {
    const TiffFile file(path);
    if (!file.get()) return std::nullopt;
    const auto side = [&](uint32_t tag) {
        return static_cast<int>(std::min<uint32_t>(file.field<uint32_t>(tag), INT_MAX));
    };
    const int bits = file.field(TIFFTAG_BITSPERSAMPLE);
    const bool isUnusual = file.field(TIFFTAG_SAMPLEFORMAT) != SAMPLEFORMAT_UINT || bits > 16;
    const bool hasMore = file.field(TIFFTAG_SAMPLESPERPIXEL) > file.colours() ||
                         (bits > 8 && file.field(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE);
    return TiffLayout{{side(TIFFTAG_IMAGEWIDTH), side(TIFFTAG_IMAGELENGTH)},
                      file.field(TIFFTAG_PHOTOMETRIC) <= PHOTOMETRIC_MINISBLACK,
                      isUnusual || (file.isPlain() && hasMore && bits >= 8),
                      TIFFNumberOfDirectories(file.get()),
                      file.field(TIFFTAG_ORIENTATION)};
}

QImage decodeTiff(const std::string& path) {
    const TiffFile file(path);
    if (!file.get()) throw Error("is damaged or cut off");
    const std::optional<DType> type = file.sampleType();
    const int samples = file.field(TIFFTAG_SAMPLESPERPIXEL);
    if (!type || !file.isPlain() || !(isFloat(*type) || type == DType::UInt8 || type == DType::UInt16))
        throw Error("is a TIFF of {}, which have no set brightness. Save it as floats, or as a .npy file",
                    type && file.isPlain() ? fmt::format("{} samples", toString(*type)) : "unusual samples");
    if (samples < file.colours() || samples > file.colours() + 1)
        throw Error("is a TIFF of {} bands, not a picture in grey or RGB. Save it as a .npy file", samples);
    if (TIFFIsCODECConfigured(file.field(TIFFTAG_COMPRESSION)) == 0)
        throw Error("is a TIFF with compression {}, which cannot be read here", file.field(TIFFTAG_COMPRESSION));

    // In Qt's list, each opaque format is followed by the one with alpha and then the premultiplied one.
    const int opaque = isFloat(*type)         ? QImage::Format_RGBX32FPx4
                       : type == DType::UInt8 ? QImage::Format_RGBX8888
                                              : QImage::Format_RGBX64;
    const int format = opaque + (samples == file.colours() ? 0 : file.isPremultiplied() ? 2 : 1);
    QImage image =
        blankImage(static_cast<int>(file.field<uint32_t>(TIFFTAG_IMAGEWIDTH)),
                   static_cast<int>(file.field<uint32_t>(TIFFTAG_IMAGELENGTH)), static_cast<QImage::Format>(format));
    image.fill(Qt::black);
    const TiffTiles tiles(file);
    if (tiles.width == 0 || tiles.height == 0 ||
        static_cast<double>(tiles.width) * static_cast<double>(tiles.height) > 1e12)
        throw Error("is damaged");
    Tensor tile(*type, {tiles.height, tiles.width, tiles.channels});
    const auto copy = isFloat(*type) ? copyTile<float> : type == DType::UInt8 ? copyTile<uint8_t> : copyTile<uint16_t>;
    for (int plane = 0; plane < samples / tiles.channels; ++plane) {
        for (int64_t y = 0; y < image.height(); y += tiles.height) {
            for (int64_t x = 0; x < image.width(); x += tiles.width) {
                tiles.read(file, x, y, plane, tile);
                copy(tile, QPoint(static_cast<int>(x), static_cast<int>(y)), plane, file.colours(), image);
            }
        }
    }
    return image;
}

}  // namespace sw
