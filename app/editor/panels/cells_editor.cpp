#include "app/editor/panels/cells_editor.h"

#include <QApplication>
#include <QGridLayout>
#include <QMenu>
#include <QRegularExpression>

#include <algorithm>
#include "app/editor/document/params.h"
#include "app/editor/widgets/value_field.h"
#include "app/editor/widgets/widgets.h"
#include "app/pictures/qt_text.h"
#include "app/pictures/value_text.h"
#include "core/graph/edits.h"

namespace sw::editor {
namespace {

constexpr int mostCellsInARow = 4;
constexpr size_t mostEntries = 12;
/// A longer list is only counted, unless its text is asked for.
constexpr size_t mostEntriesShown = 64;

bool isPlainItem(const Value& value) {
    return value.isNumber() || value.isBool() || value.isText();
}

bool isShortRow(const Value& value) {
    return value.isList() && !value.list().empty() && value.list().size() <= maxRank &&
           std::ranges::all_of(value.list(), isPlainItem);
}

bool takesWholeNumbers(const AttributeBinding& binding) {
    switch (binding.spec.type) {
        case AttributeType::Real:
        case AttributeType::Reals:
        case AttributeType::Factor:
        case AttributeType::Factors: return false;
        case AttributeType::Elements: {
            // Elements are of the type that their node declares.
            const Node* node = binding.document->graph().find(binding.nodes.front());
            const auto dtype =
                node ? parseDType(valueText(node->attrs["dtype"]).toLower().toStdString()) : std::nullopt;
            return dtype && !isFloat(*dtype);
        }
        default: return true;
    }
}

QString placeholderFor(const AttributeBinding& binding) {
    if (binding.isMixed()) return "mixed";
    if (binding.spec.required) return "required";
    if (!binding.spec.fallback.isNull()) return valueText(binding.spec.fallback);
    const Slot slot = binding.document->graph().slotOf(binding.nodes.front());
    if (!binding.document->graph().node(slot)) return {};
    const auto wired = binding.document->inference().checked(slot).attrs.wired();
    if (std::ranges::count(wired, binding.name, &AttributeSpec::name) > 0) return "from its wire";
    return binding.spec.implied.empty() ? "not set" : toQString(binding.spec.implied);
}

/// The list with one item replaced by what was typed, which may be no items or several.
Value spliced(const Value& list, int index, const QString& text) {
    Value typed = parseValue(text, {.type = AttributeType::Elements});
    if (text.contains('[') || (!typed.isList() && !typed.isNull())) typed = Value::List(1, typed);
    Value::List items = list.list();
    const auto place = items.erase(items.begin() + index);
    if (typed.isList()) items.insert(place, typed.list().begin(), typed.list().end());
    return items;
}

}  // namespace

CellsEditor::CellsEditor(AttributeBinding binding) : binding_(std::move(binding)), grid_(new QGridLayout(this)) {
    grid_->setContentsMargins({});
    grid_->setSpacing(3);
    connect(qApp, &QApplication::focusChanged, this, [this](const QWidget*, const QWidget* now) {
        // While its form goes, the node may be gone too.
        if (!isAncestorOf(now) && isVisible()) commitDraft();
    });
}

std::vector<CellsEditor::Cell> CellsEditor::cellsFor(const Value& value) const {
    if (asText_ || !value.isList() || value.list().empty() || value.list().size() > mostEntries) return {Cell()};
    const Value::List& entries = value.list();
    const bool flat = std::ranges::all_of(entries, [this](const Value& entry) {
        return isPlainItem(entry) || (entry.isNull() && binding_.spec.type == AttributeType::Sizes);
    });
    std::vector<Cell> cells;
    for (int entry = 0; entry < std::ssize(entries); ++entry) {
        const int row = cells.empty() ? 0 : cells.back().row + 1;
        if (flat) {
            cells.push_back({entry, -1, entry / mostCellsInARow, entry % mostCellsInARow});
        } else if (isPlainItem(entries[entry])) {
            cells.push_back({entry, -1, row, 0});
        } else if (isShortRow(entries[entry])) {
            for (int item = 0; item < std::ssize(entries[entry].list()); ++item)
                cells.push_back({entry, item, row + item / mostCellsInARow, item % mostCellsInARow});
        } else {
            return {Cell()};
        }
    }
    return cells;
}

void CellsEditor::refresh() {
    const Value value = this->value();
    if (std::vector<Cell> cells = cellsFor(value); cells != cells_) {
        cells_ = std::move(cells);
        rebuild();
    }
    const bool tooLong = !asText_ && value.isList() && value.list().size() > mostEntriesShown;
    const ValueField::Stepping stepping{takesWholeNumbers(binding_), static_cast<double>(binding_.spec.minimum)};
    for (size_t k = 0; k < cells_.size(); ++k) {
        const Value& entry = cells_[k].entry < 0 ? value : value.list()[cells_[k].entry];
        fields_[k]->setReadOnly(tooLong);
        fields_[k]->setPlaceholderText(cells_[k].entry < 0 ? placeholderFor(binding_) : "");
        if (binding_.spec.type != AttributeType::Text) fields_[k]->setStepping(stepping);
        const bool isFreeSize = cells_[k].entry >= 0 && entry.isNull();
        fields_[k]->showText(tooLong      ? QString("%1 values").arg(value.list().size())
                             : isFreeSize ? "?"
                                          : valueText(cells_[k].item < 0 ? entry : entry.list()[cells_[k].item]));
    }
}

void CellsEditor::rebuild() {
    // Fields are reused, so that the one with the focus keeps it.
    for (ValueField* field : fields_) grid_->removeWidget(field);
    while (fields_.size() > cells_.size()) {
        fields_.back()->disconnect(this);
        if (fields_.back()->hasFocus()) fields_.front()->setFocus();
        fields_.back()->hide();
        fields_.back()->deleteLater();
        fields_.pop_back();
    }
    while (fields_.size() < cells_.size()) {
        auto* field = new ValueField;
        field->setParent(this);
        field->setAccessibleName(toQString(binding_.name));
        connect(field, &ValueField::committed, this,
                [this, k = fields_.size()](const QString& text) { commit(cells_[k], text); });
        connect(field, &ValueField::paramRequested, this,
                [this, k = fields_.size()](const QString& number) { makeParam(cells_[k], number); });
        connect(field, &QLineEdit::returnPressed, this, [this, field] {
            if (!field->isModified()) commitDraft();
        });
        connect(field, &ValueField::escaped, this, [this] {
            draft_.reset();
            refresh();
        });
        connect(field, &ValueField::dragStarted, binding_.document, &Document::beginDrag);
        connect(field, &ValueField::dragEnded, binding_.document, &Document::endDrag);
        if (!fields_.empty()) setTabOrder(fields_.back(), field);
        fields_.push_back(field);
    }

    for (size_t k = 0; k < cells_.size(); ++k) {
        const bool isWhole = cells_[k].entry < 0;

        fields_[k]->setAlignment(isWhole ? Qt::AlignLeft : Qt::AlignHCenter);
        setRole(*fields_[k], isWhole ? "" : "cell");
        grid_->addWidget(fields_[k], cells_[k].row, cells_[k].column);
        fields_[k]->show();
    }
}

void CellsEditor::commit(Cell cell, const QString& text) {
    const Value value = this->value();
    draft_.reset();
    asText_ = false;
    if (cell.entry < 0) {
        binding_.set(parseValue(text, binding_.spec));
    } else if (cell.item >= 0) {
        Value::List entries = value.list();
        entries[cell.entry] = spliced(entries[cell.entry], cell.item, text);
        binding_.set(entries);
    } else {
        const Value typed = parseValue(text, binding_.spec);
        const bool isWord = typed.isText() && binding_.spec.type != AttributeType::Factors &&
                            std::ranges::count(binding_.spec.words, typed.text()) > 0;
        const bool isShape = binding_.name == "shape";
        static const QRegularExpression wholeList(R"(×|\dx\d|^\s*\[\s*\[)");
        const bool isWholeList =
            typed.isList() && binding_.spec.type != AttributeType::Factors &&
            (text.contains(wholeList) || (isShape && (typed.list().size() > 1 || text.contains('['))));
        const QWidget* next = QApplication::focusWidget();
        if (isWord || isWholeList)
            binding_.set(typed);
        else if (isShape && isAncestorOf(next) && next != sender() && !binding_.document->isDragging())
            draft_ = spliced(value, cell.entry, text);
        else
            binding_.set(spliced(value, cell.entry, text));
    }
    refresh();
}

void CellsEditor::commitDraft() {
    if (const std::optional<Value> whole = std::exchange(draft_, std::nullopt)) binding_.set(*whole);
}

void CellsEditor::makeParam(Cell cell, const QString& number) {
    const bool isWidth = binding_.name == "filters" || binding_.name == "units";
    const std::string wanted = isWidth                     ? "width"
                               : binding_.name == "repeat" ? "depth"
                               : binding_.name == "shape"  ? "size"
                                                           : binding_.name;
    const QString definition = toQString(freshParamName(binding_.document->graph().params(), wanted)) + '=' + number;
    Value::List entries = listOf(value());
    if (cell.entry < 0 || cell.item >= 0) {
        commit(cell, definition);
        return;
    }
    // The sides of a square are one number, but a size of 1 is seldom the same thing twice.
    const Value chosen = entries[cell.entry];
    if (binding_.name != "values" && (chosen != 1 || binding_.name != "shape"))
        std::ranges::replace(entries, chosen, definition.toStdString());
    entries[cell.entry] = definition.toStdString();
    draft_.reset();
    binding_.set(entries);
}

void CellsEditor::fillInNumbers() {
    // The schema does not say how long a list must be, but inference knows.
    Document& document = *binding_.document;
    const std::string& id = binding_.nodes.front();
    const std::vector<Value> lists = starterLists(binding_.spec);
    const auto problemCount = [&](const Value& list) {
        return document.tryOut(sw::setAttribute(document.graph(), id, binding_.name, list), id).size();
    };
    binding_.set(std::ranges::min(lists, {}, problemCount));
}

void CellsEditor::extendMenu(QMenu& menu) {
    const AttributeType type = binding_.spec.type;
    if (const auto numbered =
            std::ranges::find_if(fields_, [](const ValueField* field) { return field->number().has_value(); });
        numbered != fields_.end())
        menu.addAction("Make it a param\tCtrl+P", *numbered, &ValueField::requestParam);
    if (type != AttributeType::Factors)
        for (const std::string_view word : binding_.spec.words)
            menu.addAction(toQString(word), this, [this, word] { binding_.set(word); });
    if (type == AttributeType::Integer || type == AttributeType::Real || type == AttributeType::Text ||
        type == AttributeType::TensorTypes || type == AttributeType::Block || type == AttributeType::Params)
        return;
    menu.addSeparator();
    const Value value = binding_.value();
    if (!value.isList() || value.list().empty()) {
        menu.addAction("Fill in numbers", this, [this] { fillInNumbers(); });
        return;
    }
    const auto resize = [this, value](size_t length) {
        Value::List entries = value.list();
        entries.resize(length, value.list().back());
        binding_.set(entries);
    };
    menu.addAction("Add an entry", this, [=] { resize(value.list().size() + 1); });
    menu.addAction("Remove the last entry", this, [=] { resize(value.list().size() - 1); });
    menu.addAction("Edit as text", this, [this] {
        asText_ = true;
        refresh();
        fields_.front()->setFocus();
    });
}

}  // namespace sw::editor
