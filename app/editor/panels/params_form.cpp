#include "app/editor/panels/params_form.h"

#include <QGridLayout>
#include <QLabel>
#include <QScrollArea>

#include "app/editor/document/params.h"
#include "app/editor/widgets/value_field.h"
#include "app/editor/widgets/widgets.h"
#include "app/pictures/qt_text.h"
#include "core/ops/expression.h"
#include "core/tensor/error.h"

namespace sw::editor {

ParamsForm::ParamsForm(Document& document)
    : document_(document),
      rowsHolder_(new QWidget),
      grid_(makeFormGrid(rowsHolder_)),
      scroller_(makeScroller(rowsHolder_)),
      heading_(makeShortLine({}, "section")),
      note_(makeParagraph({}, "about")) {
    setObjectName("params");
    note_->setObjectName("params note");
    grid_->setColumnStretch(0, 3);
    grid_->setColumnStretch(1, 2);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(4, 0, 2, 2);
    column->setSpacing(0);
    for (QWidget* part : std::array<QWidget*, 3>{heading_, note_, scroller_}) column->addWidget(part);
    connect(&document, &Document::replaced, this, &ParamsForm::refresh);
    connect(&document, &Document::changed, this, [this](const Changes& changes) {
        if (changes.reachesAll()) refresh();
    });
    refresh();
}

void ParamsForm::refresh() {
    const Fields& params = document_.graph().params();
    if (!std::ranges::equal(rows_, params, {}, &Row::name, &Fields::Entry::first)) {
        for (const Row& row : std::exchange(rows_, {})) {
            for (ValueField* field : {row.label, row.value}) {
                field->blockSignals(true);
                grid_->removeWidget(field);
                field->hide();
                // The field itself may be calling.
                field->deleteLater();
            }
        }
        for (const auto& param : params) addRow(param.first);
    }
    QStringList given;
    for (const Row& row : rows_) {
        const Value& value = params[row.name];
        row.value->setStepping(value.isInteger() ? ValueField::Stepping{.minimum = std::min(value.real(), 1.0)}
                                                 : ValueField::Stepping{.whole = false});
        row.value->showText(toQString(toJson(value)));
        if (const Value& used = document_.inference().scope().params[row.name]; used != value)
            given << toQString(row.name + " = " + toJson(used));
    }
    heading_->setText(document_.block() ? "Defaults of " + toQString(*document_.block()) : "Params");
    setRole(*note_, "about");
    note_->setText("This use has " + given.join(", ") + ".");
    note_->setVisible(!given.empty());
    constexpr size_t mostRowsInView = 8;
    scroller_->setFixedHeight(static_cast<int>(std::min(rows_.size(), mostRowsInView)) *
                              (formRowHeight + grid_->verticalSpacing()));
    // Before it has a parent, showing it would open a window.
    if (parentWidget() || rows_.empty()) setVisible(!rows_.empty());
}

void ParamsForm::addRow(const std::string& name) {
    const Row& row = rows_.emplace_back(Row{name, new ValueField, new ValueField});
    row.label->setObjectName("name of " + toQString(name));
    row.label->setAccessibleName("Name of the param " + toQString(name));
    row.label->setWhatsThis(
        "The param's name. Clear it to remove the param, and leave its number wherever it is used.");
    row.label->showText(toQString(name));
    setRole(*row.label, "label");
    row.value->setObjectName("param " + toQString(name));
    row.value->setAccessibleName(toQString(name));
    row.value->setWhatsThis("Drag it sideways or type a number. Every attribute that names the param follows.");
    connect(row.label, &ValueField::committed, this, [this, name](const QString& text) {
        attempt([&] {
            text.trimmed().isEmpty() ? removeParam(document_, name)
                                     : renameParam(document_, name, text.trimmed().toStdString());
        });
    });
    connect(row.value, &ValueField::committed, this, [this, name](const QString& text) {
        attempt([&] {
            // A share that passes through 0 or 1 stays a real, so that it goes on in small steps.
            const Value number = evaluateExpression(text.toStdString(), {});
            setParam(document_, name, document_.graph().params()[name].isInteger() ? number : Value(number.real()));
        });
    });
    connect(row.value, &ValueField::dragStarted, &document_, &Document::beginDrag);
    connect(row.value, &ValueField::dragEnded, &document_, &Document::endDrag);
    const auto line = static_cast<int>(rows_.size()) - 1;
    grid_->addWidget(row.label, line, 0);
    grid_->addWidget(row.value, line, 1);
}

void ParamsForm::attempt(const std::function<void()>& edit) {
    try {
        edit();
    } catch (const Error& refusal) {
        setRole(*note_, "error");
        note_->setText(refusal.what());
        note_->show();
    }
}

}  // namespace sw::editor
