#pragma once

#include <QWidget>

#include "app/editor/document/document.h"

class QLabel;
class QVBoxLayout;

namespace sw::editor {

class NodeForm;
class Previews;

/// Shows the form of the selected node, and help for the field that has the focus.
class Inspector : public QWidget {
public:
    Inspector(Document& document, const Previews& previews);

private:
    void follow();
    void dropForm();
    void showHelpFor(const QWidget* focused);

    Document& document_;
    QVBoxLayout* content_;
    QLabel* placeholder_;
    QLabel* help_;
    NodeForm* form_ = nullptr;
};

}  // namespace sw::editor
