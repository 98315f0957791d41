#pragma once

class QMenu;

namespace sw::editor {

struct WindowParts;

/// Making a block, and keeping one in the library.
void addBlockActions(QMenu& menu, const WindowParts& parts);
/// Loading trained weights, and going back to seeded ones.
void addWeightsActions(QMenu& menu, const WindowParts& parts);

}  // namespace sw::editor
