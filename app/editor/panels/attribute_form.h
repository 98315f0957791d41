#pragma once

#include <QWidget>

#include "app/editor/panels/attribute_editor.h"

class QLabel;

namespace sw::editor {

/// A row for each attribute that some nodes all have, made from their operators' schemas.
class AttributeForm : public QWidget {
public:
    /// The attributes that such a form has rows for.
    static std::vector<AttributeBinding> bindingsFor(Document& document, const std::vector<Slot>& nodes);

    explicit AttributeForm(const std::vector<AttributeBinding>& bindings);

    void refresh();

private:
    struct Row {
        AttributeBinding binding;
        QLabel* label = nullptr;
        AttributeEditor* editor = nullptr;
        QWidget* menu = nullptr;
        QLabel* error = nullptr;
    };

    void addRow(const AttributeBinding& binding);

    std::vector<Row> rows_;
};

}  // namespace sw::editor
