#pragma once

#include "app/editor/document/level.h"

class QMenu;

// Going into groups, blocks and branches, and out of them.
namespace sw::editor {

class Canvas;

/// The selected group, or the block of the selected node. An entry leads to where its value comes from. Returns false
/// if there is nothing to enter.
bool enterSelected(Canvas& canvas);
/// One level, and selects what was left. Returns false at the top of the model.
bool leave(Canvas& canvas);
/// Selects a node anywhere in the model, and shows it.
void goToNode(Canvas& canvas, const UsePath& uses, const std::string& id, int port = 0);
/// Unfolds the selected group in place, or else what is folded into the selected nodes.
void unfoldSelected(Canvas& canvas);
void addNavigationActions(QMenu& menu, Canvas& canvas);

}  // namespace sw::editor
