#pragma once

#include <unordered_map>

#include "core/formats/onnx/model.h"

namespace sw::onnx {

/// An operation's inputs, and then the outer tensors that its subgraphs read.
std::vector<std::string> tensorsReadBy(const Operation& operation);

/// A model's tensors by name. Throws Error if one is defined twice or never, or depends on itself.
class ModelIndex {
public:
    explicit ModelIndex(const Model& source);

    struct Entry {
        /// Null where there is none.
        const Operation* producer = nullptr;
        const StoredTensor* initializer = nullptr;
        const Fields* input = nullptr;
        const Fields* output = nullptr;
        const Fields* value = nullptr;
        /// By operations and as outputs of the model.
        int uses = 0;
    };

    const Model& model;

    /// An empty entry for a name that the model lacks.
    const Entry& operator[](const std::string& name) const;
    /// The file's order, mended where an operation stands before one that it reads.
    const std::vector<const Operation*>& order() const { return order_; }

private:
    Entry& define(const std::string& name);
    Entry& use(const std::string& name);
    void sort();

    std::unordered_map<std::string, Entry> entries_;
    std::vector<const Operation*> order_;
};

/// The version of ONNX's own operators among these, or 0.
int standardOpset(const Fields& opsets);
Fields withStandardOpset(Fields opsets, int64_t version);

}  // namespace sw::onnx
