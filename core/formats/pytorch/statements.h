#pragma once

#include "core/formats/pytorch/python_text.h"
#include "core/infer/use_path.h"
#include "core/outline/outline.h"

// One use of a graph as the members and statements of a module, before it is cut into classes and given names.
namespace sw::pytorch {

/// Which elements of a wired constant a tensor of the module holds.
struct Origin {
    UsePath use;
    /// The node that reads the constant at `port`; or, without a port, the constant itself.
    std::string node;
    std::optional<int> port;
    Tensor constant;
    /// From a row-major position in the tensor to that in the constant. Absent if they are the same.
    std::function<int64_t(int64_t)> positionOf;
};

/// An entry of the `state_dict`.
struct StoredTensor {
    /// Within the member or the class that holds it.
    std::string name;
    Tensor data;
    /// For a wired weight, its way back.
    std::optional<Origin> origin;
};

struct Member {
    enum Kind { Module, Parameter, Buffer, WrittenBuffer };

    Kind kind = Module;
    std::string name;
    /// Saved weights go by that name, so it must not be changed.
    bool isNameFixed = false;
    std::string constructor;
    std::vector<StoredTensor> tensors;
};

struct Statement {
    /// The keys of the values that it gives.
    Texts targets;
    /// An expression. With `Mark::Targets` in it, whole lines. Empty for a layer that reaches no output.
    std::string code;
    /// For the variables.
    std::string name;
    Texts members;
    /// From the outermost group that it lies in.
    std::vector<GroupId> groups;
    /// A name for a member or a literal, which needs no line of its own.
    bool isAlias = false;
};

struct Body {
    /// Keys and names.
    std::vector<std::pair<std::string, std::string>> inputs;
    /// Code for each.
    Texts outputs;
    std::vector<Statement> statements;
};

/// With `prefix` and a dot before each name.
inline void addWithPrefix(std::vector<StoredTensor>& all, const std::string& prefix,
                          const std::vector<StoredTensor>& more) {
    for (StoredTensor tensor : more) {
        tensor.name = tensor.name.empty() ? prefix : prefix + "." + tensor.name;
        all.push_back(std::move(tensor));
    }
}

}  // namespace sw::pytorch
