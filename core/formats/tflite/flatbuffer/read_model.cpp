#include <algorithm>
#include <utility>

#include "core/formats/tflite/codes.h"
#include "core/formats/tflite/flatbuffer/parts.h"
#include "core/io/files.h"
#include "core/io/json.h"
#include "core/tensor/limits.h"

namespace sw::tflite {
namespace {

template <typename Table>
std::vector<const Table*> tablesOf(const flatbuffers::Vector<flatbuffers::Offset<Table>>* stored) {
    return stored ? std::vector<const Table*>(stored->begin(), stored->end()) : std::vector<const Table*>();
}

/// From the bytes as they are stored.
Tensor elementsIn(const Tensor& bytes, DType dtype, const Dims& dims) {
    if (dtype == DType::Bool) return bytes.castTo(dtype).reshaped(dims);
    Tensor elements(dtype, dims);
    for (int64_t k = 0; k < elements.count(); ++k) {
        const int nibble = bytes.elements<uint8_t>()[k / 2] >> (4 * (k % 2)) & 15;
        elements.set(k, nibble < 8 ? nibble : nibble - 16);
    }
    return elements;
}

class ModelReader {
public:
    explicit ModelReader(const std::filesystem::path& path)
        : later_(path),
          file_(path),
          start_(reinterpret_cast<const uint8_t*>(file_.bytes().data())),
          verifier_(start_, std::min<size_t>(file_.bytes().size(), FLATBUFFERS_MAX_BUFFER_SIZE - 1), maxBlockDepth,
                    8 * maxNodes) {}

    Model read() {
        constexpr size_t headerSize = 8;
        if (file_.bytes().size() < headerSize || !fb::ModelBufferHasIdentifier(start_))
            throw Error(R"(it does not have the mark "TFL3" near its start)");
        if (!fb::VerifyModelBuffer(verifier_)) throw Error("it is cut off or damaged");
        const fb::Model& root = *fb::GetModel(start_);
        if (root.version() != schemaVersion)
            throw Error("its schema has version {}, and only {} is known", root.version(), schemaVersion);
        codes_ = tablesOf(root.operator_codes());
        buffers_ = tablesOf(root.buffers());
        for (const fb::Subgraph* subgraph : tablesOf(root.subgraphs()))
            model_.subgraphs.push_back(subgraphOf(*subgraph));
        if (model_.subgraphs.empty()) throw Error("it has no subgraph");
        for (const fb::Signature* signature : tablesOf(root.signatures()))
            model_.signatures.push_back(signatureOf(*signature));
        for (const fb::Metadata* entry : tablesOf(root.metadata())) {
            spend(4 * bufferAt(entry->buffer()).size() + model_.metadata.size());
            model_.metadata.set(textOf(entry->name()), bytesValue(bufferAt(entry->buffer())));
        }
        model_.description = textOf(root.description());
        model_.associatedFiles = archiveAtEndOf(file_.bytes());
        return std::move(model_);
    }

private:
    /// Any number of tables may share one list, so a small file could stand for more than the memory.
    void spend(size_t bytes) {
        if (bytes > unspent_)
            throw Error("without its large weights, it comes to more than {}", describeBytes(maxTfliteStructureBytes));
        unspent_ -= bytes;
    }

    std::string textOf(const flatbuffers::String* text) {
        spend(text ? text->size() : 0);
        return text ? toValidUtf8(text->string_view()) : "";
    }

    template <typename Wanted, typename Stored>
    std::vector<Wanted> listed(const flatbuffers::Vector<Stored>* stored) {
        spend(stored ? stored->size() * sizeof(Value) : 0);
        return copyOf<Wanted>(stored);
    }

    static void requireIndex(int64_t index, size_t count, std::string_view what) {
        if (index < 0 || std::cmp_greater_equal(index, count))
            throw Error("it refers to {} {}, and has only {}", what, index, count);
    }

    std::string_view bytesAt(const flatbuffers::Vector<uint8_t>* inside, uint64_t offset, uint64_t size) {
        if (offset <= 1)
            return inside ? std::string_view(reinterpret_cast<const char*>(inside->data()), inside->size()) : "";
        if (offset > file_.bytes().size() || size > file_.bytes().size() - offset)
            throw Error("it is cut off: {} bytes should lie at byte {}, and the file has {}", size, offset,
                        file_.bytes().size());
        model_.hasWeightsOutside = true;
        return file_.bytes().substr(offset, size);
    }

    std::string_view bufferAt(uint32_t index) {
        if (index == 0 && buffers_.empty()) return {};
        requireIndex(index, buffers_.size(), "buffer");
        return bytesAt(buffers_[index]->data(), buffers_[index]->offset(), buffers_[index]->size());
    }

    /// Of a part of the file that has at least so many bytes.
    Tensor tensorIn(std::string_view bytes, DType dtype, const Dims& dims) {
        const int64_t count = elementCount(dims);
        if (dtype == DType::Bool || dtype == DType::Int4) {
            const Tensor stored = tensorIn(bytes, DType::UInt8, {dtype == DType::Bool ? count : (count + 1) / 2});
            return stored.isLoaded() ? elementsIn(stored, dtype, dims)
                                     : Tensor::deferred(dtype, dims, [=] { return elementsIn(stored, dtype, dims); });
        }
        if (count * byteSize(dtype) >= leastDeferredBytes) {
            return Tensor::deferred(dtype, dims, [=, later = later_, offset = bytes.data() - file_.bytes().data()] {
                Tensor tensor(dtype, dims);
                later.open().read(offset, tensor.byteCount(), tensor.bytes());
                return tensor;
            });
        }
        Tensor tensor(dtype, dims);
        spend(tensor.byteCount());
        if (count > 0) std::memcpy(tensor.bytes(), bytes.data(), tensor.byteCount());
        return tensor;
    }

    std::optional<Tensor> dataOf(const fb::Tensor& stored, const TensorEntry& entry) {
        const std::string_view bytes = bufferAt(stored.buffer());
        const std::optional<DType> dtype = entry.dtype();
        if (bytes.empty() && !stored.sparsity()) return std::nullopt;
        if (!dtype) {
            if (stored.sparsity()) throw Error("it is sparse, and of a type that is not supported");
            return tensorIn(bytes, DType::UInt8, {std::ssize(bytes)});
        }
        const int64_t bits = *dtype == DType::Bool ? 8 : traitsOf(*dtype).bits;
        const int64_t held = std::ssize(bytes) * 8 / bits;
        if (stored.sparsity()) {
            spend((Size(elementCount(entry.shape)) * 16).number());
            return densified(tensorIn(bytes, *dtype, {held}), entry.shape, *stored.sparsity(), verifier_);
        }
        if (held < elementCount(entry.shape))
            throw Error("it has {} bytes, which are too few for {} {}", bytes.size(), entry.type,
                        toString(entry.shape));
        return tensorIn(bytes, *dtype, entry.shape);
    }

    void addScales(TensorEntry& entry, const fb::Quantization& stored) {
        // No other name will be written, so what we do not understand of such a tensor is not lost unnoticed.
        if (stored.details_type() != 0) entry.type += " with custom quantization";
        Scales scales{listed<float>(stored.scales()), listed<int64_t>(stored.zero_points()), stored.axis()};
        if (scales.steps == std::vector<float>{0} || (entry.dtype() && isFloat(*entry.dtype()))) return;
        scales.zeroPoints.resize(scales.steps.size(), scales.zeroPoints.empty() ? 0 : scales.zeroPoints[0]);
        entry.scales = std::move(scales);
    }

    TensorEntry tensorOf(const fb::Tensor& stored) {
        spend(sizeof(TensorEntry));
        TensorEntry entry{.name = textOf(stored.name()),
                          .type = typeName(stored.type()),
                          .shape = listed<int64_t>(stored.shape()),
                          .signature = listed<int64_t>(stored.shape_signature()),
                          .isVariable = stored.is_variable()};
        if (entry.signature.size() != entry.shape.size() || entry.signature == entry.shape) entry.signature.clear();
        try {
            if (std::ranges::any_of(entry.shape, [](int64_t size) { return size < 0; }))
                throw Error("its shape is {}", toString(entry.shape));
            elementCount(entry.shape);
            if (stored.quantization()) addScales(entry, *stored.quantization());
            if (!entry.isVariable) entry.data = dataOf(stored, entry);
        } catch (const Error& error) {
            throw Error("tensor {}: {}", quote(entry.name), error.what());
        } catch (const SizeOverflow&) {
            throw Error("tensor {}: it has too many elements", quote(entry.name));
        }
        return entry;
    }

    std::vector<int> tensorsIn(const flatbuffers::Vector<int32_t>* stored, const Subgraph& subgraph,
                               bool areOptional = false) {
        std::vector<int> indices = listed<int>(stored);
        for (const int index : indices)
            if (index != noTensor || !areOptional) requireIndex(index, subgraph.tensors.size(), "tensor");
        return indices;
    }

    Operation operationOf(const fb::Operator& stored, const Subgraph& subgraph) {
        if (++operationCount_ > maxNodes) throw Error("it has more than {} operators", maxNodes);
        requireIndex(stored.code_index(), codes_.size(), "operator code");
        const fb::OperatorCode& code = *codes_[stored.code_index()];
        const int builtin = std::max<int>(code.short_code(), code.code());
        Operation operation{.type = builtin == customCode ? textOf(code.custom_code()) : builtinName(builtin),
                            .inputs = tensorsIn(stored.inputs(), subgraph, true),
                            .outputs = tensorsIn(stored.outputs(), subgraph),
                            .version = code.version(),
                            .optionsType = stored.second_options_type() != 0
                                               ? secondUnion + stored.second_options_type()
                                               : stored.options_type(),
                            .isCustom = builtin == customCode,
                            .intermediates = tensorsIn(stored.intermediates(), subgraph)};
        operation.options =
            readOptions(operation.optionsType > secondUnion ? stored.second_options() : stored.options(),
                        operation.optionsType, verifier_);
        for (const auto& option : operation.options)
            spend(sizeof(Value) * listOf(option.second).size() + toJson(option.second).size());
        const std::string_view custom =
            bytesAt(stored.custom_options(), stored.custom_options_offset(), stored.custom_options_size());
        if (!custom.empty()) operation.customOptions = tensorIn(custom, DType::UInt8, {std::ssize(custom)});
        return operation;
    }

    Subgraph subgraphOf(const fb::Subgraph& stored) {
        spend(sizeof(Subgraph));
        Subgraph subgraph{textOf(stored.name())};
        for (const fb::Tensor* tensor : tablesOf(stored.tensors())) subgraph.tensors.push_back(tensorOf(*tensor));
        subgraph.inputs = tensorsIn(stored.inputs(), subgraph);
        subgraph.outputs = tensorsIn(stored.outputs(), subgraph);
        for (const fb::Operator* operation : tablesOf(stored.operators()))
            subgraph.operations.push_back(operationOf(*operation, subgraph));
        return subgraph;
    }

    Signature signatureOf(const fb::Signature& stored) {
        requireIndex(stored.subgraph(), model_.subgraphs.size(), "subgraph");
        const auto aliasesOf = [&](const auto* list) {
            Signature::Aliases aliases;
            for (const fb::Alias* alias : tablesOf(list)) {
                requireIndex(alias->tensor(), model_.subgraphs[stored.subgraph()].tensors.size(), "tensor");
                aliases.emplace_back(textOf(alias->name()), alias->tensor());
            }
            return aliases;
        };
        return {textOf(stored.key()), static_cast<int>(stored.subgraph()), aliasesOf(stored.inputs()),
                aliasesOf(stored.outputs())};
    }

    DeferredFile later_;
    MappedFile file_;
    const uint8_t* start_;
    flatbuffers::Verifier verifier_;
    std::vector<const fb::OperatorCode*> codes_;
    std::vector<const fb::Buffer*> buffers_;
    size_t unspent_ = maxTfliteStructureBytes;
    int64_t operationCount_ = 0;
    Model model_;
};

}  // namespace

Model readModel(const std::filesystem::path& path) {
    return ModelReader(path).read();
}

}  // namespace sw::tflite
