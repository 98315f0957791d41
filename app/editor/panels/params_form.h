#pragma once

#include <QWidget>

#include "app/editor/document/document.h"

class QGridLayout;
class QLabel;
class QScrollArea;

namespace sw::editor {

class ValueField;

/// A name and a number for each param of the graph or block that is being edited. It shows itself while there are any.
class ParamsForm : public QWidget {
public:
    explicit ParamsForm(Document& document);

private:
    struct Row {
        std::string name;
        ValueField* label = nullptr;
        ValueField* value = nullptr;
    };

    void refresh();
    void addRow(const std::string& name);
    /// Shows why, if the edit throws Error.
    void attempt(const std::function<void()>& edit);

    Document& document_;
    QWidget* rowsHolder_;
    QGridLayout* grid_;
    QScrollArea* scroller_;
    QLabel* heading_;
    QLabel* note_;
    std::vector<Row> rows_;
};

}  // namespace sw::editor
