#pragma once

#include "app/editor/document/document.h"
#include "core/infer/trial_sizes.h"

// The values that previews give to named sizes. They stand in the file as `editor.trial_sizes`.
namespace sw::editor {

/// Those that the user chose.
TrialSizes chosenTrialSizes(const Graph& graph);

/// One undo step. An empty value goes back to the usual one.
void setTrialSize(Document& document, const std::string& name, std::optional<int64_t> value);

}  // namespace sw::editor
