#pragma once

#include <QWidget>

#include "app/editor/panels/attribute_editor.h"

class QGridLayout;
class QLabel;

namespace sw::editor {

class AttributeForm;
class ValueField;

/// The name, attributes and inputs of one node.
class NodeForm : public QWidget {
public:
    NodeForm(Document& document, Slot slot);

    /// Whether the node still has the rows that this form was made with.
    bool suits(Slot slot) const;
    void refresh();

private:
    /// The operator, the attributes and the ports, in one list.
    QStringList outline() const;
    void addHeader();
    void addInputs();

    void addWide(QWidget* widget);

    Document& document_;
    Slot slot_;
    std::string id_;
    QStringList outline_;
    QGridLayout* grid_;
    QLabel* nameError_ = nullptr;
    QLabel* dataNote_ = nullptr;
    std::vector<ValueField*> inputs_;
    AttributeForm* attributes_;
};

}  // namespace sw::editor
