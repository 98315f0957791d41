#pragma once

#include <filesystem>

#include "core/graph/value.h"
#include "core/tensor/tensor.h"

namespace sw {
class StagedFiles;
}

// A TFLite model as plain data. Only the folder `flatbuffer` sees how it is stored.
namespace sw::tflite {

/// In place of an optional input.
inline constexpr int noTensor = -1;

struct Scales {
    /// None, one, or one for each position along the axis.
    std::vector<float> steps;
    Dims zeroPoints;
    int64_t axis = 0;
};

struct TensorEntry {
    std::string name;
    /// One of our types, or the name of another.
    std::string type;
    Dims shape;
    /// The shape with -1 for each free size. Empty if none is free.
    Dims signature;
    Scales scales;
    /// The bytes as they are stored, unless the type is our own.
    std::optional<Tensor> data;
    /// Whether it keeps its value from one run to the next.
    bool isVariable = false;

    /// Empty if the type or the rank is not one of ours.
    std::optional<DType> dtype() const { return shape.size() <= maxRank ? parseDType(type) : std::nullopt; }
};

struct Operation {
    /// A builtin's name, such as "CONV_2D", or a custom operator's.
    std::string type;
    std::vector<int> inputs;
    std::vector<int> outputs;
    Fields options;
    int64_t version = 1;
    /// Which table holds the options: see `OptionTable`.
    int optionsType = 0;
    bool isCustom = false;
    std::optional<Tensor> customOptions;
    std::vector<int> intermediates;
};

struct Subgraph {
    std::string name;
    std::vector<TensorEntry> tensors;
    std::vector<int> inputs;
    std::vector<int> outputs;
    std::vector<Operation> operations;
};

/// The names by which programs call a subgraph and its tensors.
struct Signature {
    using Aliases = std::vector<std::pair<std::string, int>>;

    std::string key;
    int subgraph = 0;
    Aliases inputs;
    Aliases outputs;
};

struct Model {
    /// The first is the one that runs.
    std::vector<Subgraph> subgraphs;
    std::vector<Signature> signatures;
    std::string description;
    /// Each is the `bytesValue` of a buffer.
    Fields metadata;
    /// The zip archive of labels and the like that follows some models, with offsets from its own start.
    std::string associatedFiles;
    bool hasWeightsOutside = false;
    /// What an export had to change, as whole sentences.
    std::vector<std::string> changes;
};

/// Every index in the result is in range. Large weights are deferred. Throws Error.
Model readModel(const std::filesystem::path& path);
void stageModel(const Model& model, const std::filesystem::path& path, StagedFiles& files);

/// Bytes as text where they are UTF-8, and else as {"hex": ...}.
Value bytesValue(std::string_view bytes);
std::string bytesOf(const Value& value);

}  // namespace sw::tflite
