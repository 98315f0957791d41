#include "app/editor/panels/inspector.h"

#include <QApplication>
#include <QBoxLayout>
#include <QLabel>
#include <QScrollArea>

#include "app/editor/panels/attribute_form.h"
#include "app/editor/panels/fact_list.h"
#include "app/editor/panels/node_form.h"

#include "app/editor/panels/trial_sizes_form.h"
#include "app/editor/viewer/summary_keeper.h"
#include "app/editor/widgets/value_field.h"
#include "app/editor/widgets/widgets.h"
#include "app/pictures/qt_text.h"

namespace sw::editor {
namespace {

QString introductionTo(const Graph& graph) {
    constexpr qsizetype mostLetters = 2000;
    const Value& description = graph.extras()["description"];
    if (description.isText() && !description.text().empty()) return toQString(description.text()).left(mostLetters);
    return graph.nodeCount() == 0 ? "Add a node, and edit it here." : "";
}

}  // namespace

Inspector::Inspector(Document& document, const Previews& previews, const SummaryKeeper& summary)
    : document_(document),
      summary_(summary),
      content_(new QVBoxLayout(new QWidget)),
      facts_(new FactList("facts")),
      details_(new FactList("details")),
      placeholder_(makeParagraph({}, "muted")),
      help_(makeParagraph({}, "help")) {
    placeholder_->setObjectName("introduction");
    content_->setContentsMargins(0, 0, 8, 0);
    content_->addWidget(placeholder_);

    content_->addWidget(facts_);
    content_->addWidget(new TrialSizesForm(document, previews));
    content_->addWidget(details_);
    content_->addStretch();
    QVBoxLayout* column = makePanelLayout(this);
    column->setContentsMargins(10, 8, 2, 8);

    column->addWidget(makeScroller(content_->parentWidget()), 1);
    column->addWidget(help_);
    help_->hide();

    connect(&document, &Document::replaced, this, &Inspector::dropForm);
    connect(&document, &Document::selectionChanged, this, &Inspector::follow);
    connect(&document, &Document::changed, this, [this](const Changes& changes, const std::vector<Slot>& affected) {
        const bool isReached = document_.current() == noSlot
                                   ? !affected.empty() || changes.extras
                                   : std::ranges::binary_search(affected, document_.current());
        if (isReached || changes.rewired) follow();
    });
    connect(&summary, &SummaryKeeper::updated, this, [this] {
        if (document_.selectedBoxes().empty()) showFacts();
    });
    connect(qApp, &QApplication::focusChanged, help_, [this](QWidget*, const QWidget* now) { showHelpFor(now); });
    follow();
}

void Inspector::follow() {
    const Slot slot = document_.current();
    showFacts();
    if (form_ && form_->suits(slot)) {
        form_->refresh();
        return;
    }
    const std::set<Slot>& boxes = document_.selectedBoxes();
    const QString count =
        QString(boxes.size() == document_.selection().size() ? "%1 nodes are selected." : "%1 boxes are selected.")
            .arg(boxes.size());
    placeholder_->setText(boxes.empty() ? introductionTo(document_.model()) : boxes.size() > 1 ? count : "");
    placeholder_->setVisible(!placeholder_->text().isEmpty());
    // Each field asks every node for its value, with every edit.
    constexpr size_t mostEditedTogether = 1000;
    if (boxes.size() > 1 && boxes.size() <= mostEditedTogether && boxes == document_.selection()) {
        followSeveral({boxes.begin(), boxes.end()});
        return;
    }
    const bool hadFocus = form_ && form_->isAncestorOf(QApplication::focusWidget());
    dropForm();
    if (slot == noSlot) return;
    form_ = new NodeForm(document_, slot);
    content_->insertWidget(0, form_);
    form_->show();
    setFocusProxy(form_);
    if (hadFocus) form_->setFocus();
}

void Inspector::followSeveral(const std::vector<Slot>& nodes) {
    const std::vector<AttributeBinding> bindings = AttributeForm::bindingsFor(document_, nodes);
    std::vector<std::string> names(bindings.size());
    std::ranges::transform(bindings, names.begin(), &AttributeBinding::name);
    if (!sharedForm_ || nodes != sharing_ || names != sharedNames_) {
        dropForm();
        sharing_ = nodes;
        sharedNames_ = std::move(names);
        content_->insertWidget(1, sharedForm_ = new AttributeForm(bindings));
        sharedForm_->show();
        if (!bindings.empty()) setFocusProxy(sharedForm_->findChild<QWidget*>(toQString(bindings.front().name)));
    }
    sharedForm_->refresh();
}

void Inspector::showFacts() {
    const Slot box = document_.currentBox();
    const bool showsModel = document_.selectedBoxes().empty();
    facts_->setLines(showsModel                    ? summary_.summary().overview
                     : box == noSlot               ? FactLines()
                     : document_.graph().node(box) ? factsOfNode(document_, box)
                                                   : factsOfStandIn(document_, box));
    details_->setLines(showsModel ? summary_.summary().details : FactLines());
}

void Inspector::dropForm() {
    QWidget* old = form_ ? static_cast<QWidget*>(form_) : sharedForm_;
    if (!old) return;
    form_ = nullptr;
    sharedForm_ = nullptr;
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
