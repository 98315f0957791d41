#pragma once

#include <QString>

#include "app/editor/document/document.h"

namespace sw::editor {

/// The groups and nodes of a whole model, as they are when it is made.
class NodeSearch {
public:
    struct Entry {
        /// For a node, only the uses count.
        Location location;
        /// Empty for a group.
        std::string node;
        QString label;
        /// As the label gives it. Empty for a group.
        QString op;
        /// What it is known by, and all else that can be searched for.
        QString name;
        QString text;
    };

    explicit NodeSearch(const Document& document);

    /// Best first. Each word must occur in a path, a scope, an operator here or in the source format, a tensor's name
    /// there, or an attribute written as `name=value`. "layer.1" finds "layer.10" only if there is no "layer.1".
    std::vector<const Entry*> find(const QString& query) const;

private:
    void addNode(const Document& document, UsePath uses, const NodeAt& at, const Outline* outline);

    std::vector<Entry> entries_;
};

}  // namespace sw::editor
