#pragma once

#include <QImage>
#include <filesystem>
#include <string>
#include <vector>

namespace sw {

struct Picture {
    /// Upright, at its full bit depth, and with its colour not multiplied by its alpha.
    QImage image;
    /// Whether the file has one channel of colour, whatever its pixels are.
    bool isGrey = false;
    /// What the file holds that is left out.
    std::vector<std::string> notes;
};

/// Throws an Error that names the file if it is no picture, or only part of one.
Picture readPicture(const std::filesystem::path& path);

struct PictureHeader {
    /// Once upright.
    QSize size;
    bool isGrey = false;
};

PictureHeader readPictureHeader(const std::filesystem::path& path);

}  // namespace sw
