#include "app/editor/panels/node_form.h"

#include <QGridLayout>
#include <QLabel>

#include "app/editor/document/editing.h"
#include "app/editor/panels/attribute_form.h"
#include "app/editor/widgets/value_field.h"
#include "app/editor/widgets/widgets.h"
#include "app/pictures/node_figure.h"
#include "app/pictures/qt_text.h"
#include "core/tensor/error.h"

namespace sw::editor {
namespace {

/// "name" for a node's first output, and "name:1" for its second.
QString wireText(const Wire& wire) {
    return toQString(wire.port == 0 ? wire.node : fmt::format("{}:{}", wire.node, wire.port));
}

/// For data that no attribute shows.
QString dataNoteFor(const Node& node) {
    if (!node.attachment || !node.attachment->tensor || node.attrs.find("file")) return {};
    const Tensor& data = *node.attachment->tensor;
    return QString("Holds %L1 imported values (%2). Setting values, file or fill replaces them.")
        .arg(data.count())
        .arg(toQString(describeBytes(static_cast<double>(data.byteCount()))));
}

QString sharingNoteFor(const Projection& shown, Slot slot) {
    const size_t readers = shown.graph().consumers(slot).size();
    return shown.isFolded(slot) && readers > 1 ? QString(" %1 inputs share it, and all follow an edit.").arg(readers)
                                               : "";
}

}  // namespace

NodeForm::NodeForm(Document& document, Slot slot)
    : document_(document),
      slot_(slot),
      id_(document.graph().idOf(slot)),
      outline_(outline()),
      grid_(makeFormGrid(this)),
      attributes_(new AttributeForm(AttributeForm::bindingsFor(document, {slot}))) {
    addHeader();
    addWide(attributes_);
    addInputs();
    refresh();
}

QStringList NodeForm::outline() const {
    const Node& node = *document_.graph().node(slot_);
    QStringList names{toQString(node.op)};
    for (const AttributeBinding& binding : AttributeForm::bindingsFor(document_, {slot_}))
        names << toQString(binding.name);
    for (const NodeFigure::Input& input : figureOf(document_.shown(), slot_).inputs) names << input.name;
    return names;
}

bool NodeForm::suits(Slot slot) const {
    return slot == slot_ && outline() == outline_;
}

void NodeForm::addWide(QWidget* widget) {
    grid_->addWidget(widget, grid_->rowCount(), 0, 1, 3);
}

void NodeForm::addHeader() {
    auto* name = new ValueField;
    name->setObjectName("name");
    name->setAccessibleName("Name");
    name->showText(toQString(id_));
    setFocusProxy(name);
    addWide(name);
    nameError_ = makeParagraph({}, "error");
    addWide(nameError_);
    connect(name, &ValueField::committed, this, [this](const QString& text) {
        try {
            rename(document_, slot_, text.toStdString());
        } catch (const Error& refusal) {
            nameError_->setText(refusal.what());
            nameError_->show();
        }
    });
    const Operator* op = document_.inference().checked(slot_).op;
    addWide(makeParagraph(op ? toQString(op->name) + ": " + toQString(op->help)
                             : toQString(document_.graph().node(slot_)->op) + " is not a known operator.",
                          "about"));
    dataNote_ = makeParagraph({}, "about");
    dataNote_->setObjectName("data note");
    addWide(dataNote_);
}

void NodeForm::addInputs() {
    const NodeFigure figure = figureOf(document_.shown(), slot_);
    if (!figure.inputs.empty()) addWide(makeLabel("Inputs", "section"));
    for (int port = 0; port < std::ssize(figure.inputs); ++port) {
        auto* field = new ValueField;
        field->setObjectName(QString("input %1").arg(port));
        field->setAccessibleName(figure.inputs[port].name);
        field->setPlaceholderText("not wired");
        field->setWhatsThis(
            "The name of the node to read, with :1 after it for its second output; or numbers, for a constant. Clear "
            "it to disconnect.");
        connect(field, &ValueField::committed, this,
                [this, port](const QString& text) { typeIntoPort(document_, {id_, port}, text); });
        const int row = grid_->rowCount();
        grid_->addWidget(makeRowLabel(figure.inputs[port].name), row, 0);
        grid_->addWidget(field, row, 1);
        inputs_.push_back(field);
    }
}

void NodeForm::refresh() {
    const Node& node = *document_.graph().node(slot_);
    const std::vector<Problem>& problems = document_.inference().problems(slot_);
    nameError_->hide();
    dataNote_->setText((dataNoteFor(node) + sharingNoteFor(document_.shown(), slot_)).trimmed());
    dataNote_->setVisible(!dataNote_->text().isEmpty());
    attributes_->refresh();
    for (int port = 0; port < std::ssize(inputs_); ++port) {
        const bool faulty = std::ranges::any_of(problems, [&](const Problem& problem) {
            return problem.severity == Severity::Error && std::ranges::count(problem.ports, port) > 0;
        });
        inputs_[port]->showText(wireText(wireInto(document_.graph(), {id_, port})));
        setRole(*inputs_[port], faulty ? "faulty" : "");
    }
}

}  // namespace sw::editor
