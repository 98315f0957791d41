#include "app/pictures/picture_reader.h"

#include <QBuffer>
#include <QImageReader>
#include <QtEndian>

#include "core/io/files.h"
#include "core/tensor/limits.h"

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

/// For the formats whose decoders do not notice.
bool isCutOff(const QByteArray& format, std::string_view bytes, QSize size) {
    if (format == "jpeg") return !reachesJpegEnd(bytes);
    if (format == "gif")
        return bytes.find(std::string_view("\0;", 2), bytes.size() - std::min<size_t>(16, bytes.size())) ==
               std::string_view::npos;
    if (format != "bmp" || bytes.size() < 34) return false;
    const auto field = [&](size_t at) { return qFromLittleEndian<quint32>(bytes.data() + at); };
    const bool isPlainRows = field(14) >= 40 && (field(30) == 0 || field(30) == 3);
    const uint64_t rowBytes = (uint64_t{field(28) & 0xFFFF} * size.width() + 31) / 32 * 4;
    return isPlainRows && field(10) + rowBytes * size.height() > bytes.size() + 3;
}

struct PictureFile {
    explicit PictureFile(const std::filesystem::path& path) : bytes(readFile(path)) {
        buffer.setData(QByteArray::fromRawData(bytes.data(), std::ssize(bytes)));
        QImageReader::setAllocationLimit(pictureLimitMiB);
        reader.setDevice(&buffer);
        reader.setAutoTransform(true);
        if (!reader.canRead()) throw fileError(path, "is neither a .npy file nor a picture in a known format");
        if (const QSize size = reader.size(); int64_t{size.width()} * size.height() > maxPixels)
            throw fileError(path, "has {}×{} pixels, and the most is {} million", size.width(), size.height(),
                            maxPixels / 1'000'000);
    }

    std::string bytes;
    QBuffer buffer;
    QImageReader reader;
};

}  // namespace

QImage readPicture(const std::filesystem::path& path) {
    PictureFile file(path);
    if (isCutOff(file.reader.format(), file.bytes, file.reader.size())) {
        throw fileError(path, "is cut off: it ends before the picture does");
    }
    const QImage picture = file.reader.read();
    if (picture.isNull()) {
        throw fileError(path, "is damaged, cut off or over {} MiB once decoded: {}", pictureLimitMiB,
                        file.reader.errorString().toStdString());
    }
    return picture;
}

PictureHeader readPictureHeader(const std::filesystem::path& path) {
    PictureFile file(path);
    QSize size = file.reader.size();
    if (size.isEmpty()) throw fileError(path, "is damaged or cut off");
    if (file.reader.transformation() & QImageIOHandler::TransformationRotate90) size.transpose();
    const QImage::Format format = file.reader.imageFormat();
    return {size, format == QImage::Format_Grayscale8 || format == QImage::Format_Grayscale16};
}

}  // namespace sw
