#pragma once

#include "core/formats/kit/typed_node.h"
#include "core/formats/onnx/node_import.h"

namespace sw::onnx {

/// What all the graphs of one model share while they are imported.
class ImportContext {
public:
    /// `notes` and `opsets` are the model's, and `existing` the blocks that it has already.
    ImportContext(const Fields& notes, Fields modelOpsets, Blocks existing = {});

    /// The name that the block has now.
    std::string define(const std::string& wanted, const BlockPtr& block);

    /// Those of the function that is being imported, or else the model's.
    Fields opsets;
    FunctionTable functions;
    Blocks blocks;
    /// Of the main graph, with all the blocks so far.
    Scope scope;
    /// The functions and subgraphs that are being imported, outermost first, and how many nodes there have been in all.
    std::vector<std::string> open;
    int64_t nodeCount = 0;
    /// Whether a call to one of the model's functions has stayed opaque.
    bool needsFunctions = false;

private:
    std::shared_ptr<BlockIndex> index_;
};

/// A tensor that the operation being imported can read.
struct KnownTensor {
    Wire wire;
    /// Null if it is not known.
    const Fact* fact = nullptr;
    /// What the file says of it.
    Fields declaration;
    bool isRead = true;
};
/// Any name may be asked for. One that is not defined yet has only its declaration.
using TensorLookup = std::function<KnownTensor(const std::string&)>;

struct ImportedOperation {
    TypedNode typed;
    /// For the node's key "onnx".
    Fields remembered;
};

/// As one wired node without an id. Throws Unsupported.
ImportedOperation importOperation(const Operation& operation, const TensorLookup& lookUp, ImportContext& context);

/// A subgraph or a function's body as a block, whose inputs are the body's own and then `captured` outer tensors.
/// There is an argument for each.
Graph importBlock(Model body, const std::vector<std::string>& captured,
                  const std::vector<std::optional<Fact>>& arguments, ImportContext& context);

/// The "dtype" and "shape" of a declaration, as an entry of a `TensorTypes` attribute.
Value statedType(const Fields& declaration);
/// For an opaque node's "inputs": null unless a name in them is one of its outputs' too.
Value statedInputs(const std::vector<const Fact*>& facts, const std::vector<Fields>& declarations,
                   const Value::List& outputs);

}  // namespace sw::onnx
