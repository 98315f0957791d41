#pragma once

#include <filesystem>
#include <map>
#include <string>

namespace sw::onnx {

struct ByteRange {
    int64_t offset = 0;
    int64_t length = 0;
};

/// A model's file without the data of its large initializers, which is nearly all of it.
struct Skeleton {
    std::string message;
    /// Where that data lies in the file, by the index of its initializer.
    std::map<int, ByteRange> data;
};

/// Throws Error if the file is no protobuf message.
Skeleton readSkeleton(const std::filesystem::path& path);

}  // namespace sw::onnx
