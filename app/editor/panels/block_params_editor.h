#pragma once

#include "app/editor/panels/attribute_editor.h"

class QGridLayout;
class QLabel;

namespace sw::editor {

class ValueField;

/// A field for each param of the blocks that a node uses, with the default in grey.
class BlockParamsEditor : public AttributeEditor {
public:
    explicit BlockParamsEditor(AttributeBinding binding);

    void refresh() override;

private:
    void addRow(const std::string& name);
    void set(const std::string& name, const Value& value) const;

    AttributeBinding binding_;
    QGridLayout* grid_;
    QLabel* none_;
    std::map<std::string, std::pair<QLabel*, ValueField*>> rows_;
};

}  // namespace sw::editor
