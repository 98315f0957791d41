#include "core/formats/onnx/proto/tensor_reader.h"

#include <charconv>
#include <cstring>

#include "core/io/files.h"

namespace sw::onnx {
namespace {

std::string sideFileEntry(const pb::TensorProto& proto, std::string_view key) {
    const auto found = std::ranges::find(proto.external_data(), key, &pb::StringStringEntryProto::key);
    return found == proto.external_data().end() ? "" : found->value();
}

std::optional<int64_t> sideFileNumber(const pb::TensorProto& proto, std::string_view key) {
    const std::string text = sideFileEntry(proto, key);
    if (text.empty()) return std::nullopt;
    int64_t number = -1;
    const char* end = text.data() + text.size();
    if (std::from_chars(text.data(), end, number).ptr != end || number < 0) {
        throw Error("tensor {} has {} for its {}", quote(proto.name()), quote(text), key);
    }
    return number;
}

void requireAmount(const pb::TensorProto& proto, int64_t held, int64_t needed, std::string_view unit) {
    if (held != needed)
        throw Error("tensor {} has {} {}, but its shape needs {}", quote(proto.name()), held, unit, needed);
}

/// Each entry holds an element's bits, or two 4-bit elements, in its first bytes.
template <typename List>
Tensor takeListed(const pb::TensorProto& proto, List& list, DType dtype, const Dims& dims) {
    const int64_t size = byteSize(dtype);
    requireAmount(proto, list.size(), storedByteCount(dtype, dims) / size, "values");
    Tensor bytes(DType::UInt8, {list.size() * size});
    for (int i = 0; i < list.size(); ++i) std::memcpy(bytes.bytes() + i * size, &list[i], size);
    List().Swap(&list);
    return bytes;
}

Tensor takeListed(pb::TensorProto& proto, DType dtype, const Dims& dims) {
    switch (dtype) {
        case DType::Float32: return takeListed(proto, *proto.mutable_float_data(), dtype, dims);
        case DType::Float64: return takeListed(proto, *proto.mutable_double_data(), dtype, dims);
        case DType::Int64: return takeListed(proto, *proto.mutable_int64_data(), dtype, dims);
        case DType::UInt32:
        case DType::UInt64: return takeListed(proto, *proto.mutable_uint64_data(), dtype, dims);
        default: return takeListed(proto, *proto.mutable_int32_data(), dtype, dims);
    }
}

int64_t byteCountOf(const pb::TensorProto& proto, DType dtype, const Dims& dims) {
    try {
        if (std::ranges::all_of(dims, [](int64_t size) { return size >= 0; })) return storedByteCount(dtype, dims);
    } catch (const SizeOverflow&) {
        throw Error("tensor {} is too large: {}", quote(proto.name()), toString(dims));
    }
    throw Error("tensor {} has a negative size: {}", quote(proto.name()), toString(dims));
}

}  // namespace

TensorReader::TensorReader(const std::filesystem::path& model)
    : folder_(std::filesystem::weakly_canonical(std::filesystem::absolute(model).parent_path())) {}

Tensor TensorReader::readSideFile(pb::TensorProto& proto, std::optional<int64_t> expected) const {
    const std::string location = sideFileEntry(proto, "location");
    if (folder_.empty())
        throw Error("tensor {} names a side file, which only a model's own file may", quote(proto.name()));
    std::error_code failure;
    const std::filesystem::path path = std::filesystem::weakly_canonical(folder_ / location, failure);
    if (failure) throw fileError(location, "cannot be read: {}", failure.message());
    if (std::ranges::mismatch(folder_, path).in1 != folder_.end()) {
        throw Error("its side file {} is outside the model's folder", quote(location));
    }
    const InputFile file(path);
    const int64_t offset = sideFileNumber(proto, "offset").value_or(0);
    const int64_t length = sideFileNumber(proto, "length").value_or(expected.value_or(file.size() - offset));
    if (expected) requireAmount(proto, length, *expected, "bytes");
    if (offset > file.size() || length > file.size() - offset) {
        throw Error("its side file {} is cut off: it ends after {} bytes, short of tensor {}", quote(location),
                    file.size(), quote(proto.name()));
    }
    Tensor bytes(DType::UInt8, {length});
    file.read(offset, length, bytes.bytes());
    proto.clear_external_data();
    proto.clear_data_location();
    return bytes;
}

std::optional<Tensor> TensorReader::takeBytes(pb::TensorProto& proto, std::optional<int64_t> expected) const {
    if (proto.data_location() == pb::TensorProto::EXTERNAL) return readSideFile(proto, expected);
    if (proto.raw_data().empty()) return std::nullopt;
    const std::unique_ptr<std::string> raw(proto.release_raw_data());
    if (expected) requireAmount(proto, std::ssize(*raw), *expected, "bytes");
    Tensor bytes(DType::UInt8, {std::ssize(*raw)});
    std::memcpy(bytes.bytes(), raw->data(), raw->size());
    return bytes;
}

StoredTensor TensorReader::take(pb::TensorProto& proto) const {
    const Dims dims(proto.dims().begin(), proto.dims().end());
    const std::string type = typeName(proto.data_type());
    const std::optional<DType> dtype = parseDType(type);
    std::optional<Tensor> data =
        takeBytes(proto, dtype ? std::optional(byteCountOf(proto, *dtype, dims)) : std::nullopt);
    if (dtype) data = fromStoredBytes(data ? *data : takeListed(proto, *dtype, dims), *dtype, dims);
    proto.clear_dims();
    proto.clear_data_type();
    proto.clear_data_location();
    if (data) proto.clear_raw_data();
    Fields header = notesOf(proto, tensorNoteFields);
    header.append("dtype", type);
    header.append("shape", dims);
    return {std::move(header), std::move(data)};
}

void TensorReader::embedAll(Message& message) const {
    if (auto* tensor = dynamic_cast<pb::TensorProto*>(&message)) {
        if (tensor->data_location() != pb::TensorProto::EXTERNAL) return;
        const Tensor bytes = readSideFile(*tensor, std::nullopt);
        tensor->set_raw_data(bytes.bytes(), bytes.byteCount());
        return;
    }
    const auto& reflection = *message.GetReflection();
    std::vector<const google::protobuf::FieldDescriptor*> fields;
    reflection.ListFields(message, &fields);
    for (const auto* field : fields) {
        if (!field->message_type()) continue;
        if (!field->is_repeated()) embedAll(*reflection.MutableMessage(&message, field));
        for (int k = 0; field->is_repeated() && k < reflection.FieldSize(message, field); ++k) {
            embedAll(*reflection.MutableRepeatedMessage(&message, field, k));
        }
    }
}

}  // namespace sw::onnx
