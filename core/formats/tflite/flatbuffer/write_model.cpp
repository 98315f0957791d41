#include <algorithm>
#include <deque>
#include <map>
#include <unordered_map>

#include "core/formats/tflite/codes.h"
#include "core/formats/tflite/flatbuffer/parts.h"
#include "core/io/files.h"

namespace sw::tflite {
namespace {

using flatbuffers::Offset;

/// Kernels read weights in place.
constexpr size_t bufferAlignment = 16;

size_t paddingAfter(size_t size) {
    return flatbuffers::PaddingBytes(size, bufferAlignment);
}

/// Each content once, so that subgraphs go on sharing their weights. The first is empty.
class Buffers {
public:
    uint32_t indexOf(std::string bytes) { return indexOfView(owned_.emplace_back(std::move(bytes))); }

    uint32_t indexOf(const Tensor& data) {
        if (data.dtype() != DType::Int4) return indexOfView(data.byteView());
        std::string packed((data.count() + 1) / 2, '\0');
        for (int64_t k = 0; k < data.count(); ++k)
            packed[k / 2] = static_cast<char>(packed[k / 2] | (data.at(k).integer() & 15) << (4 * (k % 2)));
        return indexOf(std::move(packed));
    }

    const std::vector<std::string_view>& contents() const { return contents_; }
    size_t totalSize() const { return totalSize_; }

private:
    uint32_t indexOfView(std::string_view bytes) {
        const auto [entry, isNew] = indices_.try_emplace(bytes, contents_.size());
        if (isNew) contents_.push_back(bytes);
        totalSize_ += isNew ? bytes.size() : 0;
        return entry->second;
    }

    std::deque<std::string> owned_;
    std::vector<std::string_view> contents_{""};
    std::unordered_map<std::string_view, uint32_t> indices_{{"", 0}};
    size_t totalSize_ = 0;
};

class ModelWriter {
public:
    explicit ModelWriter(const Model& model) {
        const auto subgraphs = each(model.subgraphs, [&](const Subgraph& subgraph) { return writeSubgraph(subgraph); });
        const auto signatures = each(model.signatures, [&](const Signature& signature) {
            const auto inputs = writeAliases(signature.inputs);
            const auto outputs = writeAliases(signature.outputs);
            return fb::CreateSignature(builder_, inputs, outputs, builder_.CreateString(signature.key),
                                       signature.subgraph);
        });
        std::vector<uint32_t> ofMetadata;
        const auto metadata = each(model.metadata, [&](const Fields::Entry& entry) {
            return fb::CreateMetadataDirect(builder_, entry.first.c_str(),
                                            ofMetadata.emplace_back(buffers_.indexOf(bytesOf(entry.second))));
        });
        constexpr size_t mostInside = FLATBUFFERS_MAX_BUFFER_SIZE - (size_t{64} << 20);
        const bool isOutside = model.hasWeightsOutside || buffers_.totalSize() + builder_.GetSize() > mostInside;
        uint32_t index = 0;
        const auto buffers = each(buffers_.contents(), [&](std::string_view bytes) {
            // Runtimes look for metadata within the FlatBuffer only.
            const bool isMetadata = std::ranges::count(ofMetadata, index++) > 0;
            if (bytes.empty()) return fb::CreateBuffer(builder_);
            return isOutside && !isMetadata ? fb::CreateBuffer(builder_, 0, 1, bytes.size())
                                            : fb::CreateBuffer(builder_, writeBytes(bytes));
        });
        const auto codes = builder_.CreateVector(codes_);
        fb::FinishModelBuffer(
            builder_, fb::CreateModel(builder_, schemaVersion, codes, subgraphs,
                                      builder_.CreateString(model.description), buffers, 0, metadata, signatures));
    }

    /// The FlatBuffer, and then the weights that lie outside it, whose offsets are known only now.
    std::vector<std::string_view> parts() {
        static const std::string zeros(bufferAlignment, '\0');
        std::vector<std::string_view> parts{
            {reinterpret_cast<const char*>(builder_.GetBufferPointer()), builder_.GetSize()}};
        size_t size = builder_.GetSize();
        auto& buffers = *fb::GetMutableModel(builder_.GetBufferPointer())->mutable_buffers();
        for (uint32_t index = 0; index < buffers.size(); ++index) {
            if (buffers.Get(index)->offset() == 0) continue;
            size += parts.emplace_back(zeros.data(), paddingAfter(size)).size();
            buffers.GetMutableObject(index)->mutate_offset(size);
            size += parts.emplace_back(buffers_.contents()[index]).size();
        }
        return parts;
    }

private:
    template <typename Items, typename Write,
              typename Written = std::invoke_result_t<Write, decltype(*std::declval<Items>().begin())>>
    Offset<flatbuffers::Vector<Written>> each(const Items& items, const Write& write) {
        std::vector<Written> written;
        written.reserve(items.size());
        for (const auto& item : items) written.push_back(write(item));
        return builder_.CreateVector(written);
    }

    Offset<flatbuffers::Vector<uint8_t>> writeBytes(std::string_view bytes) {
        builder_.ForceVectorAlignment(bytes.size(), 1, bufferAlignment);
        return builder_.CreateVector(reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size());
    }

    Offset<flatbuffers::Vector<Offset<fb::Alias>>> writeAliases(const Signature::Aliases& aliases) {
        return each(aliases, [&](const auto& alias) {
            return fb::CreateAlias(builder_, builder_.CreateString(alias.first), alias.second);
        });
    }

    Offset<fb::Tensor> writeTensor(const TensorEntry& tensor) {
        if (std::ranges::any_of(tensor.shape, [](int64_t size) { return size > INT32_MAX; }))
            throw Error("tensor {} is {}, and TFLite's sizes have 32 bits", quote(tensor.name), toString(tensor.shape));
        const Scales& scales = tensor.scales;
        const auto quantization = scales.steps.empty() ? 0
                                                       : fb::CreateQuantizationDirect(
                                                             builder_, nullptr, nullptr, &scales.steps,
                                                             &scales.zeroPoints, 0, 0, static_cast<int>(scales.axis));
        const std::vector<int32_t> shape(tensor.shape.begin(), tensor.shape.end());
        const std::vector<int32_t> signature(tensor.signature.begin(), tensor.signature.end());
        return fb::CreateTensorDirect(builder_, &shape, static_cast<int8_t>(typeCode(tensor.type)),
                                      tensor.data ? buffers_.indexOf(*tensor.data) : 0, tensor.name.c_str(),
                                      quantization, tensor.isVariable, 0, signature.empty() ? nullptr : &signature,
                                      true);
    }

    uint32_t codeIndexOf(const Operation& operation) {
        const int code = operation.isCustom ? customCode : builtinCode(operation.type);
        const auto [entry, isNew] = codeIndices_.try_emplace({code, operation.type, operation.version}, codes_.size());
        if (isNew)
            codes_.push_back(fb::CreateOperatorCodeDirect(builder_, static_cast<int8_t>(std::min(code, INT8_MAX)),
                                                          operation.isCustom ? operation.type.c_str() : nullptr,
                                                          static_cast<int>(operation.version), code));
        return entry->second;
    }

    Offset<fb::Operator> writeOperation(const Operation& operation) {
        const uint32_t code = codeIndexOf(operation);
        const auto inputs = builder_.CreateVector(operation.inputs);
        const auto outputs = builder_.CreateVector(operation.outputs);
        const auto intermediates = operation.intermediates.empty() ? 0 : builder_.CreateVector(operation.intermediates);
        const auto custom = operation.customOptions ? writeBytes(operation.customOptions->byteView()) : 0;
        const auto options =
            operation.optionsType == 0 ? 0 : writeOptions(builder_, operation.options, operation.optionsType);
        const auto type = static_cast<uint8_t>(operation.optionsType);
        if (operation.optionsType > secondUnion)
            return fb::CreateOperator(builder_, code, inputs, outputs, 0, 0, custom, 0, 0, intermediates, 0, 0, type,
                                      options);
        return fb::CreateOperator(builder_, code, inputs, outputs, type, options, custom, 0, 0, intermediates);
    }

    Offset<fb::Subgraph> writeSubgraph(const Subgraph& subgraph) {
        const auto tensors = each(subgraph.tensors, [&](const TensorEntry& tensor) { return writeTensor(tensor); });
        const auto operations =
            each(subgraph.operations, [&](const Operation& operation) { return writeOperation(operation); });
        const auto inputs = builder_.CreateVector(subgraph.inputs);
        const auto outputs = builder_.CreateVector(subgraph.outputs);
        return fb::CreateSubgraph(builder_, tensors, inputs, outputs, operations, builder_.CreateString(subgraph.name));
    }

    flatbuffers::FlatBufferBuilder builder_;
    Buffers buffers_;
    std::vector<Offset<fb::OperatorCode>> codes_;
    std::map<std::tuple<int, std::string, int64_t>, uint32_t> codeIndices_;
};

}  // namespace

void stageModel(const Model& model, const std::filesystem::path& path, StagedFiles& files) {
    ModelWriter writer(model);
    std::vector<std::string_view> parts = writer.parts();
    int64_t size = 0;
    for (const std::string_view part : parts) size += std::ssize(part);
    const std::string archive = movedArchive(model.associatedFiles, size);
    parts.push_back(archive);
    files.add(path, parts);
}

}  // namespace sw::tflite
