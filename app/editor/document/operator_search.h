#pragma once

#include <QString>

#include "app/editor/document/ready_blocks.h"
#include "core/ops/operator.h"

namespace sw::editor {

/// Something that can be added: an operator, perhaps in one of its modes or as a layer that has a name of its own, or
/// a block.
struct OperatorChoice {
    const Operator* op = nullptr;
    std::string_view mode;
    /// Where the operator and the mode do not make it: its label, other words for it and its help.
    std::string name;
    std::string_view aliases;
    std::string about;
    /// Changes the attributes that a new node has by itself.
    void (*adjust)(Fields& attrs) = nullptr;
    ReadyBlock block;
    /// What was typed after its name, for its main attribute: the 32 of "conv 32".
    QString argument;
    /// Higher for a closer match. Whether a choice fits the selection decides only among those of one tier.
    int tier = 0;

    /// "pool", or "pool avg". Searching for it finds this choice first.
    QString label() const;
    QString help() const;
    bool reads() const { return block.graph || !op->inputs.ports.empty(); }
    /// Whether data can go through it.
    bool suitsAWire() const { return reads() && op->role != Role::Output; }
};

/// Best first. Every word of the query must occur in a name, a mode, an alias or the help. An empty query gives each
/// operator once, in the palette's order, and the blocks. `opaque` comes only from a file, and is never found.
std::vector<OperatorChoice> searchOperators(const QString& query, const Graph& model = {}, const Fields& params = {});

}  // namespace sw::editor
