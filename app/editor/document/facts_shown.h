#pragma once

#include <QString>

#include "app/editor/document/document.h"

// What the inspector tells and does not edit.
namespace sw::editor {

/// A line with no text is a heading.
struct FactLine {
    QString label;
    QString text;

    bool operator==(const FactLine&) const = default;
};

using FactLines = std::vector<FactLine>;

/// Its outputs, its readers, and what it was in the source model.
FactLines factsOfNode(const Document& document, Slot node);
FactLines factsOfStandIn(const Document& document, Slot box);

/// It takes a walk through the whole model to make.
struct ModelSummary {
    /// Named sizes are taken to be their trial sizes.
    explicit ModelSummary(const Graph& model = {});

    Size parameters;
    Size arithmetic;
    /// The source, the ports and the params; and after the trial sizes, the operators and the metadata.
    FactLines overview;
    FactLines details;
};

/// "9.2 GFLOP".
QString arithmeticText(const Size& operations);

}  // namespace sw::editor
