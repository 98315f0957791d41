#pragma once

#include "app/editor/panels/attribute_editor.h"

class QGridLayout;

namespace sw::editor {

class ValueField;

/// Edits a short list, or a list of short lists, with a field for each number; and any other value as one line of text.
class CellsEditor : public AttributeEditor {
public:
    explicit CellsEditor(AttributeBinding binding);

    void refresh() override;
    void extendMenu(QMenu& menu) override;

protected:
    const AttributeBinding& binding() const { return binding_; }

private:
    /// Where a field's number stands in the value. -1 stands for the whole, at either depth.
    struct Cell {
        int entry = -1;
        int item = -1;
        int row = 0;
        int column = 0;

        bool operator==(const Cell&) const = default;
    };

    std::vector<Cell> cellsFor(const Value& value) const;
    void rebuild();
    void commit(Cell cell, const QString& text);
    void fillInNumbers();
    void makeParam(Cell cell, const QString& number);
    /// With the cells typed so far.
    Value value() const { return draft_.value_or(binding_.value()); }
    void commitDraft();

    AttributeBinding binding_;
    QGridLayout* grid_;
    std::vector<Cell> cells_;
    std::vector<ValueField*> fields_;
    bool asText_ = false;
    /// A shape that is being typed cell by cell. The graph gets it only once it is whole.
    std::optional<Value> draft_;
};

}  // namespace sw::editor
