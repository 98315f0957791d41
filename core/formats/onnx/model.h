#pragma once

#include <filesystem>
#include <optional>

#include <map>
#include <memory>
#include "core/graph/value.h"
#include "core/tensor/tensor.h"

// An ONNX file as plain data, so that only `proto/` compiles against protobuf and a graph file can hold the rest.
//
// "Notes" are what a message says beyond its meaning: "doc", "metadata", and in "proto" the base64 of all its other
// fields, those newer than our protobuf classes included. An operation's also have "attribute_docs", and a tensor's
// "sparse" if it was. Writing ignores any other key.
namespace sw {
class StagedFiles;
}

namespace sw::onnx {

/// A tensor's "name", "dtype", "shape" and notes. Data of a type that we lack is bytes, or else within the notes.
struct StoredTensor {
    Fields header;
    std::optional<Tensor> data;
};

struct Model;

struct Operation {
    std::string type;
    /// An empty name is an optional input or output that is left out.
    std::vector<std::string> inputs;
    std::vector<std::string> outputs;
    /// Each an integer, text, a list of integers, or an object with one of these keys: "float", "floats", "texts",
    /// "type" (a declaration), "tensor" (the header of `data`), "proto" (the attribute in base64) or "bytes" (its
    /// offset and length in `data`).
    Fields attributes;
    std::optional<Tensor> data;
    std::string domain;
    std::string name;
    Fields notes;
    /// Present if it has subgraphs: their names for outer tensors, each with the tensor that it stands for.
    std::optional<std::vector<std::pair<std::string, std::string>>> captures;
    /// For writing: attributes that are graphs, apart from those that `attributes` hold as they were read.
    std::vector<std::pair<std::string, std::shared_ptr<const Model>>> subgraphs;
};

struct Function {
    std::string domain;
    std::string name;
    std::shared_ptr<const Model> body;
};

/// A whole model; or without the first four fields, a subgraph or the body of a function.

struct Model {
    int64_t irVersion = 0;
    /// The version of each domain.
    Fields opsets;
    Fields notes;
    Fields graphNotes;
    bool hasFunctions = false;
    /// Declarations: "name", "dtype", "shape" and notes, and "type" in base64 where the first three do not say it all.
    std::vector<Fields> inputs;
    std::vector<Fields> outputs;
    std::vector<Fields> values;
    std::vector<StoredTensor> initializers;
    /// Of the sparse initializers of types that we lack, which stay within the graph's notes. Others are made dense.
    std::vector<std::string> sparseNames;
    std::vector<Operation> operations;
    /// For writing. Those that were read stay within the notes, for `FunctionTable`.
    std::vector<Function> functions;
    /// How a file that was read bends the format: complaints, by the tensor that each is about. "" is the whole graph.
    std::multimap<std::string, std::string> warnings;
    /// What export had to change, as whole sentences.
    std::vector<std::string> changes;
};

/// Before this version of the format, every initializer is listed among the inputs.
inline constexpr int64_t firstIrWithPrivateInitializers = 4;

/// Large initializers are read when their elements are needed. An Error's text does not name the model's own file.
Model readModel(const std::filesystem::path& path);

inline constexpr int64_t mostEmbeddedBytes = (int64_t{1} << 31) - (int64_t{1} << 26);

/// With more data than `embeddedLimit`, large tensors go to the side file NAME.onnx.data.
void stageModel(const Model& model, const std::filesystem::path& path, StagedFiles& files,
                int64_t embeddedLimit = mostEmbeddedBytes);

/// One tensor, as ONNX's test data has it. Throws an Error that names the file.
Tensor readTensorFile(const std::filesystem::path& path);

/// The graph in an attribute of an operation that was read. The outer tensors that it reads are not declared in it.
Model readSubgraph(const Operation& operation, std::string_view attribute);

/// An operation that an earlier release kept, as it would be read today. Throws Error if it is damaged.
Operation readAgain(const Operation& operation);

/// The functions within a model's notes.
class FunctionTable {
public:
    explicit FunctionTable(const Fields& modelNotes);
    FunctionTable(const FunctionTable&) = delete;
    FunctionTable& operator=(const FunctionTable&) = delete;
    ~FunctionTable();

    bool has(const std::string& domain, const std::string& name) const;
    /// What the operation calls, with its attributes filled in and without the inputs that it leaves out.
    Model bodyFor(const Operation& call) const;
    /// The notes with no functions in them.
    static Fields removedFrom(Fields modelNotes);

private:
    struct Messages;
    std::unique_ptr<Messages> messages_;
};

/// A tensor's data as a file holds it, in which 4-bit elements are packed two to a byte; and back.
Tensor storedBytesOf(const Tensor& tensor);
Tensor fromStoredBytes(const Tensor& bytes, DType dtype, const Dims& dims);
/// Throws SizeOverflow.
int64_t storedByteCount(DType dtype, const Dims& dims);

/// ONNX's number for the type of this name; 0 if it has none.
int typeNumber(std::string_view name);
/// Ours for a type that we have, and NumPy's or ONNX's for others.
std::string typeName(int64_t number);

Value floatAttribute(double number);
Value floatsAttribute(const std::vector<double>& numbers);

inline bool isStandardDomain(std::string_view domain) {
    return domain.empty() || domain == "ai.onnx";
}

}  // namespace sw::onnx
