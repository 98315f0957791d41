#include "app/editor/panels/trial_sizes_form.h"

#include <QFormLayout>
#include <QLabel>

#include <ranges>
#include "app/editor/document/trial_sizes.h"
#include "app/editor/viewer/previews.h"
#include "app/editor/widgets/value_field.h"
#include "app/editor/widgets/widgets.h"
#include "app/pictures/qt_text.h"

namespace sw::editor {

TrialSizesForm::TrialSizesForm(Document& document, const Previews& previews)
    : document_(document), previews_(previews), rows_(new QFormLayout(this)) {
    rows_->setContentsMargins({});
    rows_->setVerticalSpacing(4);
    rows_->addRow(makeLabel("Trial sizes", "section"));
    rows_->addRow(
        makeParagraph("What previews take each named size to be, unless an input's data decides it.", "about"));
    hide();
    connect(&document, &Document::selectionChanged, this, &TrialSizesForm::refresh);
    connect(&previews, &Previews::updated, this, &TrialSizesForm::refresh);
    connect(&document, &Document::changed, this, [this](const Changes& changes) {
        if (changes.extras || changes.altersValues()) refresh();
    });
}

void TrialSizesForm::refresh() {
    const Slot current = document_.current();
    // They belong to the main graph, which cannot be edited from within a block.
    const bool wanted =
        !document_.block() && (current == noSlot ? document_.selectedBoxes().empty()
                                                 : document_.inference().checked(current).is(Role::Input));
    const TrialSizes usual = wanted ? usualTrialSizes(document_.graph(), document_.inference()) : TrialSizes();
    if (!std::ranges::equal(std::views::keys(usual), std::views::keys(fields_))) {
        dropRows();
        for (const std::string& name : std::views::keys(usual)) addRow(name);
    }
    setVisible(!usual.empty());
    const TrialSizes chosen = chosenTrialSizes(document_.graph());
    const TrialSizes& tried = previews_.report().trialSizes;
    for (const auto& [name, field] : fields_) {
        field->setPlaceholderText(QString::number((tried.contains(name) ? tried : usual).at(name)));
        field->showText(chosen.contains(name) ? QString::number(chosen.at(name)) : QString());
    }
}

void TrialSizesForm::dropRows() {
    for (ValueField* field : std::views::values(fields_)) {
        field->blockSignals(true);
        const auto [label, editor] = rows_->takeRow(field);
        for (QLayoutItem* item : {label, editor}) {
            item->widget()->hide();
            // The field itself may be calling.
            item->widget()->deleteLater();
            delete item;
        }
    }
    fields_.clear();
}

void TrialSizesForm::addRow(const std::string& name) {
    auto* field = new ValueField;
    field->setObjectName("trial " + toQString(name));
    field->setAccessibleName(toQString(name));
    field->setStepping({.minimum = 1});
    connect(field, &ValueField::committed, this, [this, name](const QString& text) {
        const int64_t size = text.toLongLong();
        if (size > 0 || text.trimmed().isEmpty())
            setTrialSize(document_, name, size > 0 ? std::optional(size) : std::nullopt);
    });
    connect(field, &ValueField::dragStarted, &document_, &Document::beginDrag);
    connect(field, &ValueField::dragEnded, &document_, &Document::endDrag);
    QLabel* label = makeLabel(toQString(name));
    label->setFixedWidth(110);
    rows_->addRow(label, field);
    fields_[name] = field;
}

}  // namespace sw::editor
