#pragma once

#include <QString>

#include "app/editor/document/document.h"

namespace sw::editor {

/// Something that can be added: an operator, perhaps in one of its modes.
struct OperatorChoice {
    const Operator* op = nullptr;
    std::string_view mode;

    /// "pool", or "pool avg". Searching for it finds this choice first.
    QString label() const;
};

/// Best first. Every word of the query must occur in a name, a mode, an alias or the help.
/// An empty query gives each operator once, in the palette's order. `opaque` comes only from a file, and is never
/// found.
std::vector<OperatorChoice> searchOperators(const QString& query);

/// As `newNode`, in the choice's mode.
std::vector<Node> nodesFor(const Document& document, const OperatorChoice& choice, const Wire& source = {});

/// Whether a new node of this operator would take what `source` gives.
bool canRead(Document& document, const Operator& op, const Wire& source);

}  // namespace sw::editor
