#pragma once

#include <QImage>
#include <optional>
#include <string_view>

// The pictures that Qt's decoders would refuse, or take to 8 bits, or multiply by their alpha. Failures are thrown as
// an Error that continues a sentence about the file.
namespace sw {

/// Empty unless it is a PGM or PPM of more than 8 bits.
std::optional<QImage> decodeDeepNetpbm(std::string_view bytes);

/// What the first page of a TIFF file says of itself.
struct TiffLayout {
    QSize size;
    bool isGrey = false;
    /// Whether it has alpha, floats or integers of unusual kinds.
    bool needsOwnDecoder = false;
    int64_t pages = 1;
    /// As in EXIF, from 1 for upright to 8.
    int orientation = 1;
};

/// Empty if it is no TIFF file that can be opened.
std::optional<TiffLayout> readTiffLayout(const std::string& path);
/// Not yet upright.
QImage decodeTiff(const std::string& path);

}  // namespace sw
