#include "core/formats/onnx/proto/skeleton.h"

#include <google/protobuf/io/zero_copy_stream_impl.h>
#include <google/protobuf/wire_format_lite.h>

#include <array>

#include "core/formats/onnx/proto/messages.h"
#include "core/io/files.h"

namespace sw::onnx {
namespace {

namespace io = google::protobuf::io;
using google::protobuf::internal::WireFormatLite;

/// From a model to the data of an initializer.
constexpr std::array<int, 3> fieldsToData{pb::ModelProto::kGraphFieldNumber, pb::GraphProto::kInitializerFieldNumber,
                                          pb::TensorProto::kRawDataFieldNumber};

class FileStream : public io::CopyingInputStream {
public:
    explicit FileStream(const InputFile& file) : file_(file) {}

    int Read(void* buffer, int size) override {
        const int64_t start = position_;
        const int count = Skip(size);
        file_.read(start, count, buffer);
        return count;
    }

    int Skip(int count) override {
        const int64_t skipped = std::min<int64_t>(count, file_.size() - position_);
        position_ += skipped;
        return static_cast<int>(skipped);
    }

private:
    const InputFile& file_;
    int64_t position_ = 0;
};

class SkeletonReader {
public:
    explicit SkeletonReader(const InputFile& file) : source_(file), buffered_(&source_), input_(&buffered_) {
        input_.PushLimit(static_cast<int>(file.size()));
    }

    Skeleton read() {
        skeleton_.message = copyMessage(0);
        return std::move(skeleton_);
    }

private:
    static void require(bool holds) {
        if (!holds) throw Error("it is cut off, damaged or another kind of file");
    }

    std::string copyMessage(size_t depth) {
        const uint32_t onward = WireFormatLite::MakeTag(fieldsToData[depth], WireFormatLite::WIRETYPE_LENGTH_DELIMITED);
        std::string message;
        io::StringOutputStream target(&message);
        io::CodedOutputStream output(&target);
        while (input_.BytesUntilLimit() > 0) {
            const uint32_t tag = input_.ReadTag();
            if (tag != onward)
                require(tag != 0 && WireFormatLite::SkipField(&input_, tag, &output));
            else if (const auto content = copyField(depth))
                WireFormatLite::WriteBytes(fieldsToData[depth], *content, &output);
        }
        output.Trim();
        return message;
    }

    /// Empty for data that is left in the file.
    std::optional<std::string> copyField(size_t depth) {
        int length = 0;
        require(input_.ReadVarintSizeAsInt(&length) && length <= input_.BytesUntilLimit());
        std::string content;
        if (depth + 1 < fieldsToData.size()) {
            initializer_ += depth == 1 ? 1 : 0;
            const auto outer = input_.PushLimit(length);
            content = copyMessage(depth + 1);
            input_.PopLimit(outer);
        } else if (length < leastDeferredBytes) {
            require(input_.ReadString(&content, length));
        } else {
            skeleton_.data[initializer_] = {input_.CurrentPosition(), length};
            require(input_.Skip(length));
            return std::nullopt;
        }
        return content;
    }

    FileStream source_;
    io::CopyingInputStreamAdaptor buffered_;
    io::CodedInputStream input_;
    Skeleton skeleton_;
    int initializer_ = -1;
};

}  // namespace

Skeleton readSkeleton(const std::filesystem::path& path) {
    const InputFile file(path);
    return SkeletonReader(file).read();
}

}  // namespace sw::onnx
