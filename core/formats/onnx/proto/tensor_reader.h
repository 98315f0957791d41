#pragma once

#include "core/formats/onnx/model.h"
#include "core/formats/onnx/proto/messages.h"

namespace sw::onnx {

/// Reads the data of a model's tensors, from the message or from side files in the model's folder.
class TensorReader {
public:
    /// For messages whose data is all within them.
    TensorReader() = default;
    explicit TensorReader(const std::filesystem::path& model);

    /// Empties the message, so that its data is in memory only once.
    StoredTensor take(pb::TensorProto& proto) const;
    /// Moves side files' data into every tensor within a message that will be kept whole.
    void embedAll(Message& message) const;

private:
    /// `expected` is the count of bytes, where the type tells it.
    Tensor readSideFile(pb::TensorProto& proto, std::optional<int64_t> expected) const;
    std::optional<Tensor> takeBytes(pb::TensorProto& proto, std::optional<int64_t> expected) const;

    std::filesystem::path folder_;
};

}  // namespace sw::onnx
