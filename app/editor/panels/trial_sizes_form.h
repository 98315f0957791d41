#pragma once

#include <QWidget>

#include "app/editor/document/document.h"

class QFormLayout;

namespace sw::editor {

class ValueField;

/// A field for each named size. It shows itself while there are any, and nothing or an input is selected.
class TrialSizesForm : public QWidget {
public:
    explicit TrialSizesForm(Document& document);

private:
    void refresh();
    ValueField* addRow(const std::string& name);

    Document& document_;
    QFormLayout* rows_;
    std::map<std::string, ValueField*> fields_;
};

}  // namespace sw::editor
