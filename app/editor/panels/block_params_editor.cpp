#include "app/editor/panels/block_params_editor.h"

#include <QGridLayout>
#include <QLabel>

#include "app/editor/document/params.h"
#include "app/editor/widgets/value_field.h"
#include "app/editor/widgets/widgets.h"
#include "app/pictures/qt_text.h"
#include "app/pictures/value_text.h"

namespace sw::editor {

BlockParamsEditor::BlockParamsEditor(AttributeBinding binding)
    : binding_(std::move(binding)), grid_(new QGridLayout(this)), none_(makeLabel("none", "muted")) {
    grid_->setContentsMargins({});
    grid_->setSpacing(3);
    grid_->setColumnStretch(1, 1);
    none_->setFixedHeight(formRowHeight);
    grid_->addWidget(none_, 0, 0, 1, 2);
}

void BlockParamsEditor::refresh() {
    const Document& document = *binding_.document;
    const Node* node = document.graph().find(binding_.nodes.front());
    Fields defaults;
    for (const std::string_view attribute :
         node ? blockAttributesOf(*findOperator(node->op)) : std::vector<std::string_view>())
        if (const Value& name = node->attrs[attribute];
            name.isText() && document.model().blocks().contains(name.text()))
            defaults = merged(defaults, document.model().blocks().at(name.text())->params());
    const Value given = binding_.value();
    const Fields shown = merged(defaults, fieldsOf(given));
    for (const auto& param : shown)
        if (!rows_.contains(param.first)) addRow(param.first);
    for (const auto& [name, row] : rows_) {
        const auto [label, field] = row;
        label->setVisible(shown.find(name) != nullptr);
        field->setVisible(shown.find(name) != nullptr);
        field->setPlaceholderText(binding_.isMixed() ? "mixed" : valueText(defaults[name]));
        field->setStepping({.whole = defaults[name].isInteger()});
        field->showText(valueText(fieldsOf(given)[name]));
    }
    none_->setVisible(shown.empty());
}

void BlockParamsEditor::addRow(const std::string& name) {
    auto* field = new ValueField;
    field->setObjectName("given " + toQString(name));
    field->setAccessibleName(toQString(name));
    connect(field, &ValueField::committed, this, [this, name](const QString& text) { set(name, parseItem(text)); });
    connect(field, &ValueField::paramRequested, this, [this, name](const QString& number) {
        set(name, freshParamName(binding_.document->graph().params(), name) + "=" + number.toStdString());
    });
    connect(field, &ValueField::dragStarted, binding_.document, &Document::beginDrag);
    connect(field, &ValueField::dragEnded, binding_.document, &Document::endDrag);
    rows_[name] = {makeLabel(fontMetrics().elidedText(toQString(name), Qt::ElideRight, 80), "muted"), field};
    const auto line = static_cast<int>(rows_.size());
    grid_->addWidget(rows_[name].first, line, 0);
    grid_->addWidget(field, line, 1);
}

void BlockParamsEditor::set(const std::string& name, const Value& value) const {
    const Value former = binding_.value();
    Fields given = merged(fieldsOf(former), {{name, value}});
    if (value.isNull()) given.erase(name);
    binding_.set(given.empty() ? Value() : given);
}

}  // namespace sw::editor
