#pragma once

#include <QImage>
#include <filesystem>

namespace sw {

/// Upright and at its full bit depth. Throws an Error that names the file if it is no picture, or only part of one.
QImage readPicture(const std::filesystem::path& path);

struct PictureHeader {
    /// Once upright.
    QSize size;
    bool isGrey = false;
};

PictureHeader readPictureHeader(const std::filesystem::path& path);

}  // namespace sw
