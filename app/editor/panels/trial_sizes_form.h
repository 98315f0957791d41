#pragma once

#include <QWidget>

#include "app/editor/document/document.h"

class QFormLayout;

namespace sw::editor {

class Previews;
class ValueField;

/// A field for each named size. It shows itself while there are any, and nothing or an input is selected.
class TrialSizesForm : public QWidget {
public:
    TrialSizesForm(Document& document, const Previews& previews);

private:
    void refresh();
    void addRow(const std::string& name);
    void dropRows();

    Document& document_;
    const Previews& previews_;
    QFormLayout* rows_;
    std::map<std::string, ValueField*> fields_;
};

}  // namespace sw::editor
