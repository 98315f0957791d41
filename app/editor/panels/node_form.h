#pragma once

#include <QWidget>

#include "app/editor/panels/attribute_editor.h"

class QGridLayout;
class QLabel;

namespace sw::editor {

class ValueField;

/// The name, inputs and attributes of one node, made from its operator's schema.
class NodeForm : public QWidget {
public:
    NodeForm(Document& document, Slot slot);

    /// Whether the node still has the rows that this form was made with.
    bool suits(Slot slot) const;
    void refresh();

private:
    struct AttributeRow {
        std::string name;
        QLabel* label = nullptr;
        AttributeEditor* editor = nullptr;
        QLabel* error = nullptr;
    };

    /// The operator, the attributes and the ports, in one list.
    QStringList outline() const;
    void addHeader();
    void addInputs();
    void addAttribute(const AttributeBinding& binding);
    void addWide(QWidget* widget);
    void connectInput(int port, const QString& text);

    Document& document_;
    Slot slot_;
    std::string id_;
    QStringList outline_;
    QGridLayout* grid_;
    QLabel* nameError_ = nullptr;
    QLabel* dataNote_ = nullptr;
    std::vector<ValueField*> inputs_;
    std::vector<AttributeRow> attributes_;
};

}  // namespace sw::editor
