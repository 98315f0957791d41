#pragma once

#include <QWidget>

#include "app/editor/document/document.h"

class QLabel;
class QVBoxLayout;

namespace sw::editor {

class AttributeForm;
class FactList;
class NodeForm;
class Previews;
class SummaryKeeper;

/// Shows the selection's form and facts, or with nothing selected the model's summary; and help for the field that has
/// the focus.
class Inspector : public QWidget {
public:
    Inspector(Document& document, const Previews& previews, const SummaryKeeper& summary);

private:
    void follow();
    void followSeveral(const std::vector<Slot>& nodes);
    void showFacts();
    void dropForm();
    void showHelpFor(const QWidget* focused);

    Document& document_;
    const SummaryKeeper& summary_;
    QVBoxLayout* content_;
    FactList* facts_;
    FactList* details_;
    QLabel* placeholder_;
    QLabel* help_;
    NodeForm* form_ = nullptr;
    /// For several nodes.
    AttributeForm* sharedForm_ = nullptr;
    std::vector<Slot> sharing_;
    std::vector<std::string> sharedNames_;
};

}  // namespace sw::editor
