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

Tensor bytesIn(const std::filesystem::path& path, ByteRange range) {
    const auto read = [later = DeferredFile(path), range] {
        Tensor bytes(DType::UInt8, {range.length});
        later.open().read(range.offset, range.length, bytes.bytes());
        return bytes;
    };
    return range.length < leastDeferredBytes ? read() : Tensor::deferred(DType::UInt8, {range.length}, read);
}

/// The flat position of each of a sparse tensor's values. Its indices are those, or else rows of coordinates.
int64_t sparsePosition(const Tensor& indices, int64_t value, const Dims& dims) {
    const Dims bounds = indices.rank() == 1 ? Dims{elementCount(dims)} : dims;
    int64_t position = 0;
    for (int64_t axis = 0; axis < std::ssize(bounds); ++axis) {
        const int64_t index = indices.at(value * std::ssize(bounds) + axis).integer();
        if (index < 0 || index >= bounds[axis])
            throw Error("a sparse tensor has the index {}, outside its shape", index);
        position = position * bounds[axis] + index;
    }
    return position;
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

TensorReader::TensorReader(const std::filesystem::path& model) : model_(std::filesystem::absolute(model)) {}

std::filesystem::path TensorReader::sideFileAt(const std::string& location) const {
    const std::filesystem::path folder = std::filesystem::weakly_canonical(model_.parent_path());
    std::error_code failure;
    std::filesystem::path path = std::filesystem::weakly_canonical(folder / location, failure);
    if (failure) throw fileError(location, "cannot be read: {}", failure.message());
    const auto isInside = [&](const std::filesystem::path& file) {
        return std::ranges::mismatch(folder, file).in1 == folder.end();
    };
    // A download cache, such as Hugging Face's, links the model and its side files into one folder of contents.
    const bool isLinkedAlike = isInside((folder / location).lexically_normal()) &&
                               path.parent_path() == std::filesystem::weakly_canonical(model_, failure).parent_path();
    if (!isInside(path) && !isLinkedAlike)
        throw Error("its side file {} is outside the model's folder", quote(location));
    return path;
}

Tensor TensorReader::readSideFile(pb::TensorProto& proto, std::optional<int64_t> expected) const {
    const std::string location = sideFileEntry(proto, "location");
    if (model_.empty())
        throw Error("tensor {} names a side file, which only a model's own file may", quote(proto.name()));
    const InputFile file(sideFileAt(location));
    const int64_t offset = sideFileNumber(proto, "offset").value_or(0);
    const int64_t length = sideFileNumber(proto, "length").value_or(expected.value_or(file.size() - offset));
    if (expected) requireAmount(proto, length, *expected, "bytes");
    if (offset > file.size() || length > file.size() - offset) {
        throw Error("its side file {} is cut off: it ends after {} bytes, short of tensor {}", quote(location),
                    file.size(), quote(proto.name()));
    }
    proto.clear_external_data();
    proto.clear_data_location();
    return bytesIn(file.path(), {offset, length});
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

StoredTensor TensorReader::take(pb::TensorProto& proto, std::optional<ByteRange> inModel) const {
    const Dims dims(proto.dims().begin(), proto.dims().end());
    const std::string type = typeName(proto.data_type());
    const std::optional<DType> dtype = parseDType(type);
    const auto expected = dtype ? std::optional(byteCountOf(proto, *dtype, dims)) : std::nullopt;
    if (proto.data_location() == pb::TensorProto::EXTERNAL) inModel.reset();
    if (inModel && expected) requireAmount(proto, inModel->length, *expected, "bytes");
    std::optional<Tensor> data = inModel ? bytesIn(model_, *inModel) : takeBytes(proto, expected);
    if (dtype) {
        const auto typed = [bytes = data ? *data : takeListed(proto, *dtype, dims), dtype, dims] {
            return fromStoredBytes(bytes, *dtype, dims);
        };
        data = *expected < leastDeferredBytes ? typed() : Tensor::deferred(*dtype, dims, typed);
    }
    proto.clear_dims();
    proto.clear_data_type();
    proto.clear_data_location();
    if (data) proto.clear_raw_data();
    Fields header = notesOf(proto, tensorNoteFields);
    header.append("dtype", type);
    header.append("shape", dims);
    return {std::move(header), std::move(data)};
}

std::optional<StoredTensor> TensorReader::takeAsDense(pb::SparseTensorProto proto) const {
    const Dims dims(proto.dims().begin(), proto.dims().end());
    const std::optional<DType> dtype = parseDType(typeName(proto.values().data_type()));
    if (!dtype) return std::nullopt;
    byteCountOf(proto.values(), *dtype, dims);
    const StoredTensor stored = take(*proto.mutable_values());
    const Tensor values = *stored.data;
    const Tensor indices = take(*proto.mutable_indices()).data.value_or(Tensor());
    if (values.count() > 0 &&
        (!isInteger(indices.dtype()) ||
         (indices.dims() != Dims{values.count()} && indices.dims() != Dims{values.count(), std::ssize(dims)})))
        throw Error("the indices of the sparse tensor {} do not fit its values", toBriefJson(stored.header["name"]));
    for (int64_t k = 0; k < values.count(); ++k) sparsePosition(indices, k, dims);
    const Tensor dense = Tensor::deferred(*dtype, dims, [=] {
        Tensor filled = Tensor::filled(*dtype, dims, 0);
        for (int64_t k = 0; k < values.count(); ++k) filled.set(sparsePosition(indices, k, dims), values.at(k));
        return filled;
    });
    return StoredTensor{merged(stored.header, {{"shape", dims}, {"sparse", true}}), dense};
}

Tensor readTensorFile(const std::filesystem::path& path) {
    pb::TensorProto proto;
    if (!proto.ParseFromString(readFile(path)) || !proto.has_data_type())
        throw fileError(path, "is not a tensor in ONNX's format, or is cut off");
    if (!parseDType(typeName(proto.data_type())) || proto.dims_size() > maxRank)
        throw fileError(path, "holds {} of rank {}, which is not supported", typeName(proto.data_type()),
                        proto.dims_size());
    try {
        return *TensorReader(path).take(proto).data;
    } catch (const Error& error) {
        throw fileError(path, "is damaged or cut off: {}", error.what());
    }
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
