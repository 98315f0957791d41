#pragma once

#include "core/formats/onnx/model.h"
#include "core/formats/onnx/proto/messages.h"
#include "core/formats/onnx/proto/skeleton.h"

namespace sw::onnx {

/// Reads the data of a model's tensors, from the message or from side files in the model's folder.
class TensorReader {
public:
    /// For messages whose data is all within them.
    TensorReader() = default;
    explicit TensorReader(const std::filesystem::path& model);

    /// Empties the message, so that its data is in memory only once.
    /// `inModel` is where its data lies in the model's own file, if it was left there.
    StoredTensor take(pb::TensorProto& proto, std::optional<ByteRange> inModel = {}) const;
    /// With zeros where it says nothing. Empty for a type that we lack.
    std::optional<StoredTensor> takeAsDense(pb::SparseTensorProto proto) const;
    /// Moves side files' data into every tensor within a message that will be kept whole.
    void embedAll(Message& message) const;

private:
    std::filesystem::path sideFileAt(const std::string& location) const;
    /// `expected` is the count of bytes, where the type tells it.
    Tensor readSideFile(pb::TensorProto& proto, std::optional<int64_t> expected) const;
    std::optional<Tensor> takeBytes(pb::TensorProto& proto, std::optional<int64_t> expected) const;

    std::filesystem::path model_;
};

}  // namespace sw::onnx
