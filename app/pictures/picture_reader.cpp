#include "app/pictures/picture_reader.h"

#include <QBuffer>
#include <QImageReader>
#include <QtEndian>

#include <QTransform>
#include <algorithm>
#include <array>
#include "app/pictures/exact_decoders.h"
#include "core/io/files.h"
#include "core/tensor/limits.h"
#include "core/tensor/memory.h"
#include "core/tensor/shape.h"

namespace sw {
namespace {

/// Qt's default refuses a 48-megapixel photograph. This admits `maxPixels` at 16 bits a channel.
constexpr int pictureLimitMiB = 2048;

/// Qt's decoder paints the missing part of a cut-off JPEG grey and reports success, so walk its markers to the last.
/// Segments are skipped by their lengths, because a thumbnail inside one has an end marker of its own.
bool reachesJpegEnd(std::string_view bytes) {
    const auto byteAt = [&](size_t at) { return static_cast<unsigned char>(bytes[at]); };
    for (size_t at = bytes.find('\xFF', 2); at < bytes.size() - 1; at = bytes.find('\xFF', at)) {
        const int marker = byteAt(at + 1);
        if (marker == 0xD9) return true;
        const bool hasLength = marker >= 0xC0 && marker != 0xFF && (marker < 0xD0 || marker > 0xD8);
        at += hasLength && at + 3 < bytes.size() ? 2 + (byteAt(at + 2) << 8 | byteAt(at + 3)) : 1;
    }
    return false;
}

/// Likewise for the blocks of a GIF, after whose end anything may follow.
bool reachesGifEnd(std::string_view bytes) {
    const auto byteAt = [&](size_t at) -> size_t {
        return at < bytes.size() ? static_cast<unsigned char>(bytes[at]) : 0;
    };
    const auto paletteBytes = [&](size_t flags) {
        return (byteAt(flags) & 0x80) != 0 ? size_t{6} << (byteAt(flags) & 7) : 0;
    };
    size_t at = 13 + paletteBytes(10);
    while (byteAt(at) == '!' || byteAt(at) == ',') {
        at += byteAt(at) == '!' ? 2 : 11 + paletteBytes(at + 9);
        while (byteAt(at) != 0) at += byteAt(at) + 1;
        ++at;
    }
    return at < bytes.size();
}

/// Whether the EXIF block of a PNG or WebP file asks for a turn, which Qt does not heed there.
bool asksForTurn(const QByteArray& format, std::string_view bytes) {
    using namespace std::string_view_literals;
    const size_t block = format == "png"    ? bytes.find("eXIf")
                         : format == "webp" ? bytes.find("EXIF")
                                            : std::string_view::npos;
    if (block == std::string_view::npos) return false;
    // The entry for the orientation, up to its value, in either byte order. It is among the first.
    const std::string_view entries = bytes.substr(block, 512);
    return std::ranges::any_of(
        std::array{"\x12\1\3\0\1\0\0\0"sv, "\1\x12\0\3\0\0\0\1\0"sv}, [&](std::string_view entry) {
            const size_t at = entries.find(entry);
            return at != std::string_view::npos && at + entry.size() < entries.size() && entries[at + entry.size()] > 1;
        });
}

QImage turnedUpright(const QImage& image, int orientation) {
    if (orientation < 2 || orientation > 8) return image;
    // The last four are the first four of the transposed picture.
    const int turn = (orientation - 1) % 4;
    const QImage laid = orientation > 4 ? image.transformed(QTransform().rotate(90)).mirrored(true, false) : image;
    return laid.mirrored(turn == 1 || turn == 2, turn >= 2);
}

/// For the formats whose decoders do not notice.
bool isCutOff(const QByteArray& format, std::string_view bytes, QSize size) {
    if (format == "jpeg") return !reachesJpegEnd(bytes);
    if (format == "gif") return !reachesGifEnd(bytes);
    if (format != "bmp" || bytes.size() < 34) return false;
    const auto field = [&](size_t at) { return qFromLittleEndian<quint32>(bytes.data() + at); };
    const bool isPlainRows = field(14) >= 40 && (field(30) == 0 || field(30) == 3);
    const uint64_t rowBytes = (uint64_t{field(28) & 0xFFFF} * size.width() + 31) / 32 * 4;
    return isPlainRows && field(10) + rowBytes * size.height() > bytes.size() + 3;
}

struct PictureFile {
    explicit PictureFile(const std::filesystem::path& path) : location(path), bytes(readFile(path)) {
        buffer.setData(QByteArray::fromRawData(bytes.data(), std::ssize(bytes)));
        QImageReader::setAllocationLimit(pictureLimitMiB);
        reader.setDevice(&buffer);
        reader.setAutoTransform(true);
        if (bytes.starts_with("II") || bytes.starts_with("MM")) tiff = readTiffLayout(path.string());
        if (!tiff && !reader.canRead())
            throw fileError(
                path, "is neither an array (.npy, .npz, .safetensors, .pb, .csv) nor a picture in a known format");
        size = tiff ? tiff->size : reader.size();
        if (int64_t{size.width()} * size.height() > maxPixels)
            throw fileError(path, "has {}×{} pixels, and the most is {} million", size.width(), size.height(),
                            maxPixels / 1'000'000);
    }

    bool needsOwnDecoder() const { return tiff && tiff->needsOwnDecoder; }

    /// By the header alone, which does not tell of a palette's colours.
    bool isGrey() const {
        constexpr size_t pngColourType = 25;
        if (tiff) return tiff->isGrey;
        if (reader.format() == "png") return bytes.size() > pngColourType && (bytes[pngColourType] & 2) == 0;
        return reader.imageFormat() == QImage::Format_Grayscale8 || reader.imageFormat() == QImage::Format_Grayscale16;
    }

    /// Decoding, and the two copies that converting and resizing may hold beside that.
    double bytesNeeded() const {
        const int bits = needsOwnDecoder() ? 128 : QImage::toPixelFormat(reader.imageFormat()).bitsPerPixel();
        return static_cast<double>(size.width()) * size.height() *
               (bits > 64                 ? 16
                : bits > 32 || bits == 16 ? 8
                                          : 4) *
               3;
    }

    QImage decode() {
        if (needsOwnDecoder()) return turnedUpright(decodeTiff(location.string()), tiff->orientation);
        if (std::optional<QImage> deep = decodeDeepNetpbm(bytes)) return *deep;
        if (isCutOff(reader.format(), bytes, size)) throw Error("is cut off: it ends before the picture does");
        QImage image = reader.read();
        if (image.isNull())
            throw Error("is damaged, cut off or over {} MiB once decoded: {}", pictureLimitMiB,
                        reader.errorString().toStdString());
        return image;
    }

    std::filesystem::path location;
    std::optional<TiffLayout> tiff;
    QSize size;

    std::string bytes;
    QBuffer buffer;
    QImageReader reader;
};

}  // namespace

Picture readPicture(const std::filesystem::path& path) {
    PictureFile file(path);
    if (file.bytesNeeded() > static_cast<double>(memoryLimit()))
        throw fileError(path, "has {}×{} pixels, which take {} to read, and there is {} of memory", file.size.width(),
                        file.size.height(), describeBytes(file.bytesNeeded()),
                        describeBytes(static_cast<double>(memoryLimit())));
    Picture picture{.isGrey = file.isGrey()};
    const QByteArray format = file.reader.format();
    // Qt sees only the first frame of an animated PNG.
    const bool isAnimatedPng = format == "png" && file.bytes.find("acTL") < file.bytes.find("IDAT");
    if (isAnimatedPng || (file.tiff ? file.tiff->pages : file.reader.imageCount()) > 1)
        picture.notes.push_back(
            fmt::format("{} has several pages or frames, and only the first is read", quote(path.string())));
    if (asksForTurn(format, file.bytes))
        picture.notes.push_back(
            fmt::format("{} asks in its metadata to be turned or mirrored, which is ignored", quote(path.string())));
    try {
        picture.image = file.decode();
    } catch (const Error& error) {
        throw fileError(path, "{}", error.what());
    }
    picture.isGrey = picture.isGrey || (picture.image.depth() <= 8 && picture.image.allGray());
    return picture;
}

PictureHeader readPictureHeader(const std::filesystem::path& path) {
    const PictureFile file(path);
    if (file.size.isEmpty()) throw fileError(path, "is damaged or cut off");
    const bool isOnItsSide = file.tiff ? file.tiff->orientation > 4
                                       : file.reader.transformation().testFlag(QImageIOHandler::TransformationRotate90);
    return {isOnItsSide ? file.size.transposed() : file.size, file.isGrey()};
}

}  // namespace sw
