#pragma once

#include "app/editor/document/document.h"

namespace sw::editor {

/// Moves the selected nodes, but for inputs and outputs, into a new block, and puts a use of it in their place. The
/// params that they mention become the block's too. Throws Error if the name is taken, or they cannot be one node.
void makeBlock(Document& document, const std::string& name);

/// One that no block and no node has.
std::string freshBlockName(const Document& document);

}  // namespace sw::editor
