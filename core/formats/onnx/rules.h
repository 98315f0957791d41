#pragma once

#include <functional>
#include <map>

#include "core/formats/onnx/direct_rule.h"
#include "core/formats/onnx/node_export.h"
#include "core/formats/onnx/node_import.h"

// Operators to and from ONNX, one node at a time.
namespace sw::onnx {

/// Nodes are exported for this opset and later ones.
inline constexpr int oldestOpset = 7;
/// A later one may have changed any operator's meaning.
inline constexpr int newestOpset = 26;

struct Rules {
    /// By ONNX's operator. One of ONNX Runtime's has "com.microsoft." before it.
    std::map<std::string_view, std::function<void(NodeImport&)>> imports;
    /// By ours.
    std::map<std::string_view, std::function<Symbols(NodeExport&)>> exports;
    /// These come first, where they fit a node.
    std::multimap<std::string_view, DirectRule> direct;

    void add(const DirectRule& rule);
};

// One for each file of `operators/`.
void addAttentionRules(Rules& rules);
void addBlockRules(Rules& rules);
void addFusedRules(Rules& rules);
void addIndexRules(Rules& rules);
void addLayerRules(Rules& rules);
void addQuantizedRules(Rules& rules);
void addSamplingRules(Rules& rules);
void addSequenceRules(Rules& rules);
void addSignalRules(Rules& rules);
void addEltwiseRules(Rules& rules);
void addFunctionRules(Rules& rules);
void addNormalizeRules(Rules& rules);
void addPartRules(Rules& rules);
void addPoolRules(Rules& rules);
void addProductRules(Rules& rules);
void addReduceRules(Rules& rules);
void addResizeRules(Rules& rules);
void addShapeRules(Rules& rules);
void addTypeRules(Rules& rules);

/// Throws Unsupported.
Translation translate(const Operation& operation, std::span<const Fact* const> facts, int opset);

/// Of a sound node that computes something. Throws NeedsOpset or Error.
Fragment exportNode(const TypedNode& node, int opset);

/// Empty in place of those exceptions.
std::optional<Fragment> tryExportNode(const TypedNode& node, int opset);

/// Whether importing the operation would give this very node. `ports` has the node's port for each of its inputs, or
/// `noInput`, and `facts` their facts.
bool importsAs(const Operation& operation, const std::vector<int>& ports, std::span<const Fact* const> facts,
               const TypedNode& node, int opset);

/// If the fragment is one operation that imports as the node: the node's port for each of its inputs.
std::optional<std::vector<int>> portsIfPlain(const Fragment& fragment, const TypedNode& node, int opset);

}  // namespace sw::onnx
