#include "app/editor/panels/trial_sizes_form.h"

#include <QFormLayout>
#include <QLabel>

#include "app/editor/document/trial_sizes.h"
#include "app/editor/panels/value_field.h"
#include "app/editor/panels/widgets.h"
#include "app/pictures/qt_text.h"

namespace sw::editor {

TrialSizesForm::TrialSizesForm(Document& document) : document_(document), rows_(new QFormLayout(this)) {
    rows_->setContentsMargins(0, 0, 20, 0);
    rows_->setVerticalSpacing(4);
    rows_->addRow(makeLabel("Trial sizes", "section"));
    rows_->addRow(
        makeParagraph("What previews take each named size to be, unless an input's data decides it.", "about"));
    hide();
    connect(&document, &Document::selectionChanged, this, &TrialSizesForm::refresh);
    connect(&document, &Document::changed, this, [this](const Changes& changes) {
        if (changes.extras || changes.altersValues()) refresh();
    });
}

void TrialSizesForm::refresh() {
    const Slot current = document_.current();
    const bool wanted =
        current == noSlot ? document_.selection().empty() : document_.inference().checked(current).is(Role::Input);
    const TrialSizes usual = wanted ? usualTrialSizes(document_) : TrialSizes();
    setVisible(!usual.empty());
    const TrialSizes chosen = chosenTrialSizes(document_.graph());
    for (const auto& [name, size] : usual) {
        ValueField* field = fields_.contains(name) ? fields_.at(name) : addRow(name);
        field->setPlaceholderText(QString::number(size));
        field->showText(chosen.contains(name) ? QString::number(chosen.at(name)) : QString());
    }
    // A field may be calling, so rows are hidden and not removed.
    for (const auto& [name, field] : fields_) rows_->setRowVisible(field, usual.contains(name));
}

ValueField* TrialSizesForm::addRow(const std::string& name) {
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
    return fields_[name] = field;
}

}  // namespace sw::editor
