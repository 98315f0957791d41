#pragma once

#include "core/infer/inference.h"
#include "core/infer/use_path.h"
#include "core/outline/outline.h"

namespace sw::editor {

/// One of a model's graphs, with what is known of it.
struct Level {
    /// Groups it, unless it was laid out without groups.
    void findGroups();

    Graph graph;
    Inference inference;
    Outline outline;
};

/// A model that is ready to be shown. Making one is the slow part of opening a file, and needs no document.
struct LaidOutGraph : Level {
    explicit LaidOutGraph(Graph read = {});
};

/// What has been entered: a use of a block, and a group of that block or of the main graph.
struct Location {
    /// As the file holds it under `editor.view.at`. Whatever makes no sense is the top of the model.
    static Location from(const Value& saved);
    Value toValue() const;

    UsePath uses;
    /// Its path, which is empty for the whole graph.
    std::string group;

    bool operator==(const Location&) const = default;
};

/// The scope of a block in one of its uses. Where a fault keeps inference out of that use, its inputs keep what they
/// had in `earlier`, so that shapes do not vanish in the middle of an edit.
Scope scopeOfUse(const Level& model, const UsePath& uses, const std::string& block, const Scope& earlier);

}  // namespace sw::editor
