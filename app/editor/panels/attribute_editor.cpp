#include "app/editor/panels/attribute_editor.h"

#include <QBoxLayout>
#include <QCheckBox>
#include <QComboBox>
#include <QFileDialog>
#include <QMenu>
#include <QWheelEvent>

#include "app/editor/document/editing.h"
#include "app/editor/panels/block_params_editor.h"
#include "app/editor/panels/cells_editor.h"
#include "app/editor/widgets/widgets.h"
#include "app/pictures/qt_text.h"
#include "app/pictures/value_text.h"

namespace sw::editor {
namespace {

void fillWith(QWidget& editor, QWidget* control) {
    auto* row = new QHBoxLayout(&editor);
    row->setContentsMargins({});
    row->addWidget(control);
    editor.setFocusProxy(control);
}

class BoolEditor : public AttributeEditor {
public:
    explicit BoolEditor(AttributeBinding binding) : binding_(std::move(binding)), box_(new QCheckBox) {
        fillWith(*this, box_);
        connect(box_, &QCheckBox::clicked, this, [this] { binding_.set(box_->checkState() != Qt::Unchecked); });
    }

    void refresh() override {
        const Value value = binding_.value().isNull() ? binding_.spec.fallback : binding_.value();
        box_->setChecked(!binding_.isMixed() && value == true);
        box_->setText(binding_.isMixed() ? "mixed" : "");
        setRole(*box_, binding_.value().isNull() ? "default" : "");
    }

private:
    AttributeBinding binding_;
    QCheckBox* box_;
};

/// Lets the wheel scroll the inspector past it.
class SteadyComboBox : public QComboBox {
protected:
    void wheelEvent(QWheelEvent* event) override { event->ignore(); }
};

class ChoiceEditor : public AttributeEditor {
public:
    explicit ChoiceEditor(AttributeBinding binding) : binding_(std::move(binding)), box_(new SteadyComboBox) {
        for (const std::string_view word : binding_.spec.words) box_->addItem(toQString(word));
        box_->setMaxVisibleItems(24);
        box_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
        fillWith(*this, box_);
        connect(box_, &QComboBox::activated, this, [this](int index) { binding_.set(binding_.spec.words[index]); });
    }

    void refresh() override {
        setRole(*box_, binding_.value().isNull() ? "default" : "");
        const QString word = binding_.isMixed()
                                 ? "mixed"
                                 : valueText(binding_.value().isNull() ? binding_.spec.fallback : binding_.value());
        box_->setPlaceholderText(word.isEmpty() ? "none" : word);
        box_->setCurrentIndex(box_->findText(word, Qt::MatchFixedString));
    }

private:
    AttributeBinding binding_;
    QComboBox* box_;
};

class PathEditor : public CellsEditor {
public:
    using CellsEditor::CellsEditor;

    void extendMenu(QMenu& menu) override {
        menu.addAction("Choose a file…", this, [binding = binding(), parent = window()] {
            const QString file =
                QFileDialog::getOpenFileName(parent, "Choose a file", toQString(binding.document->folder().string()));
            if (!file.isEmpty()) binding.set(pathFrom(*binding.document, file.toStdString()));
        });
    }
};

}  // namespace

Value AttributeBinding::value() const {
    const Node* owner = document->graph().find(nodes.front());
    return owner && !isMixed() ? owner->attrs[name] : Value();
}

bool AttributeBinding::isMixed() const {
    const auto valueOf = [&](const std::string& id) {
        const Node* owner = document->graph().find(id);
        return owner && owner->attrs.find(name) ? owner->attrs[name] : spec.fallback;
    };
    return std::ranges::adjacent_find(nodes, std::not_equal_to(), valueOf) != nodes.end();
}

void AttributeBinding::set(const Value& value) const {
    changeAttribute(*document, nodes, name, value);
}

AttributeEditor* AttributeEditor::make(const AttributeBinding& binding) {
    switch (binding.spec.type) {
        case AttributeType::Bool: return new BoolEditor(binding);
        case AttributeType::Choice: return new ChoiceEditor(binding);
        case AttributeType::Path: return new PathEditor(binding);
        case AttributeType::Params: return new BlockParamsEditor(binding);
        default: return new CellsEditor(binding);
    }
}

}  // namespace sw::editor
