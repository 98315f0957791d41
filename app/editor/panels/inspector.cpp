#include "app/editor/panels/inspector.h"

#include <QApplication>
#include <QBoxLayout>
#include <QLabel>
#include <QScrollArea>

#include "app/editor/panels/node_form.h"
#include "app/editor/panels/trial_sizes_form.h"
#include "app/editor/panels/value_field.h"
#include "app/editor/panels/widgets.h"
#include "app/pictures/qt_text.h"

namespace sw::editor {
namespace {

QString introductionTo(const Graph& graph) {
    constexpr qsizetype mostLetters = 2000;
    const Value& description = graph.extras()["description"];
    if (description.isText() && !description.text().empty()) return toQString(description.text()).left(mostLetters);
    return graph.nodeCount() == 0 ? "Add a node, and edit it here." : "Select a node to edit it.";
}

}  // namespace

Inspector::Inspector(Document& document, const Previews& previews)
    : document_(document),
      content_(new QVBoxLayout(new QWidget)),
      placeholder_(makeParagraph({}, "muted")),
      help_(makeParagraph({}, "help")) {
    setMinimumWidth(250);
    placeholder_->setObjectName("introduction");
    content_->setContentsMargins(0, 0, 4, 0);
    content_->addWidget(placeholder_);
    content_->addWidget(new TrialSizesForm(document, previews));
    content_->addStretch();
    QVBoxLayout* column = makePanelLayout(this);
    column->setContentsMargins(10, 8, 2, 8);
    column->addWidget(makeLabel("Inspector", "heading"));
    column->addWidget(makeScroller(content_->parentWidget()), 1);
    column->addWidget(help_);
    help_->hide();

    connect(&document, &Document::replaced, this, &Inspector::dropForm);
    connect(&document, &Document::selectionChanged, this, &Inspector::follow);
    connect(&document, &Document::changed, this, [this](const Changes&, const std::vector<Slot>& affected) {
        if (document_.current() == noSlot || std::ranges::binary_search(affected, document_.current())) follow();
    });
    connect(qApp, &QApplication::focusChanged, help_, [this](QWidget*, const QWidget* now) { showHelpFor(now); });
    follow();
}

void Inspector::follow() {
    const Slot slot = document_.current();
    if (form_ && form_->suits(slot)) {
        form_->refresh();
        return;
    }
    const bool hadFocus = form_ && form_->isAncestorOf(QApplication::focusWidget());
    dropForm();
    const size_t count = document_.selection().size();
    placeholder_->setText(count == 0 ? introductionTo(document_.graph())
                                     : QString("%1 nodes are selected.").arg(count));
    placeholder_->setVisible(slot == noSlot);
    if (slot == noSlot) return;
    form_ = new NodeForm(document_, slot);
    content_->insertWidget(0, form_);
    form_->show();
    setFocusProxy(form_);
    if (hadFocus) form_->setFocus();
}

void Inspector::dropForm() {
    if (!form_) return;
    NodeForm* old = std::exchange(form_, nullptr);
    setFocusProxy(nullptr);
    // Hiding a field ends its editing, which must not reach a node that may be gone.
    for (ValueField* field : old->findChildren<ValueField*>()) field->blockSignals(true);
    old->hide();
    document_.endDrag();
    // One of its own fields may be calling.
    old->deleteLater();
}

void Inspector::showHelpFor(const QWidget* focused) {
    while (focused && focused->whatsThis().isEmpty()) focused = focused->parentWidget();
    help_->setText(focused ? focused->whatsThis() : QString());
    help_->setVisible(focused != nullptr);
}

}  // namespace sw::editor
