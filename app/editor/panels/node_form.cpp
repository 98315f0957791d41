#include "app/editor/panels/node_form.h"

#include <QGridLayout>
#include <QLabel>
#include <QMenu>
#include <QToolButton>

#include "app/editor/document/editing.h"
#include "app/editor/panels/value_field.h"
#include "app/editor/panels/widgets.h"
#include "app/pictures/folding.h"
#include "app/pictures/node_figure.h"
#include "app/pictures/qt_text.h"
#include "core/tensor/error.h"

namespace sw::editor {
namespace {

constexpr int formRowHeight = 24;

/// Those that the schema lacks. They get a row too, so that they can be corrected or removed.
std::vector<std::string> strayAttributes(const Node& node, const Operator* op) {
    std::vector<std::string> names;
    for (const auto& [name, value] : node.attrs)
        if (!op || std::ranges::count(op->attributes, name, &AttributeSpec::name) == 0) names.push_back(name);
    return names;
}

QLabel* makeRowLabel(const QString& name) {
    QLabel* label = makeLabel(name, "muted");
    label->setFixedHeight(formRowHeight);
    label->setMaximumWidth(128);
    label->setContentsMargins(0, 0, 4, 0);
    return label;
}

QString helpFor(const AttributeBinding& binding) {
    if (binding.spec.help.empty()) return toQString(binding.name) + " is not an attribute of this operator.";
    return toQString(binding.name) + ": " + toQString(binding.spec.help) + "\nTakes " +
           toQString(describeType(binding.spec)) + ".";
}

/// "name" for a node's first output, and "name:1" for its second.
QString wireText(const Wire& wire) {
    return toQString(wire.port == 0 ? wire.node : fmt::format("{}:{}", wire.node, wire.port));
}

Wire parseWireText(const Graph& graph, const QString& text) {
    bool isNumber = false;
    const int port = text.section(':', -1).toInt(&isNumber);
    const std::string node = text.section(':', 0, -2).toStdString();
    const bool namesPort = isNumber && port >= 0 && !graph.find(text.toStdString()) && graph.find(node);
    return namesPort ? Wire{node, port} : Wire{text.toStdString(), 0};
}

/// For data that no attribute shows.
QString dataNoteFor(const Node& node) {
    if (!node.attachment || !node.attachment->tensor || node.attrs.find("file")) return {};
    const Tensor& data = *node.attachment->tensor;
    return QString("Holds %L1 imported values (%2). Setting values, file or fill replaces them.")
        .arg(data.count())
        .arg(toQString(describeBytes(static_cast<double>(data.byteCount()))));
}

QString sharingNoteFor(const Graph& graph, Slot slot) {
    const size_t readers = graph.consumers(slot).size();
    return isFolded(graph, slot) && readers > 1 ? QString(" %1 inputs share it, and all follow an edit.").arg(readers)
                                                : "";
}

}  // namespace

NodeForm::NodeForm(Document& document, Slot slot)
    : document_(document),
      slot_(slot),
      id_(document.graph().idOf(slot)),
      outline_(outline()),
      grid_(new QGridLayout(this)) {
    grid_->setContentsMargins({});
    grid_->setHorizontalSpacing(4);
    grid_->setVerticalSpacing(4);
    grid_->setColumnStretch(1, 1);
    addHeader();
    const Operator* op = document.inference().checked(slot).op;
    if (op)
        for (const AttributeSpec& spec : op->attributes) addAttribute({&document, id_, std::string(spec.name), spec});
    for (const std::string& name : strayAttributes(*document.graph().node(slot), op))
        addAttribute({&document, id_, name, {.type = AttributeType::Factor}});
    addInputs();
    refresh();
}

QStringList NodeForm::outline() const {
    const Node& node = *document_.graph().node(slot_);
    QStringList names{toQString(node.op)};
    for (const std::string& name : strayAttributes(node, document_.inference().checked(slot_).op))
        names << toQString(name);
    for (const NodeFigure::Input& input : figureOf(document_.graph(), document_.inference(), slot_).inputs)
        names << input.name;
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
    const NodeFigure figure = figureOf(document_.graph(), document_.inference(), slot_);
    if (!figure.inputs.empty()) addWide(makeLabel("Inputs", "section"));
    for (int port = 0; port < std::ssize(figure.inputs); ++port) {
        auto* field = new ValueField;
        field->setObjectName(QString("input %1").arg(port));
        field->setAccessibleName(figure.inputs[port].name);
        field->setPlaceholderText("not wired");
        field->setWhatsThis(
            "The name of the node to read, with :1 after it for its second output. Clear it to disconnect.");
        connect(field, &ValueField::committed, this, [this, port](const QString& text) { connectInput(port, text); });
        const int row = grid_->rowCount();
        grid_->addWidget(makeRowLabel(figure.inputs[port].name), row, 0);
        grid_->addWidget(field, row, 1);
        inputs_.push_back(field);
    }
}

void NodeForm::connectInput(int port, const QString& text) {
    document_.edit(text.isEmpty() ? "Disconnect" : "Connect",
                   plugPatch(document_.graph(), parseWireText(document_.graph(), text), {id_, port}));
}

void NodeForm::addAttribute(const AttributeBinding& binding) {
    const QString name = toQString(binding.name);
    const AttributeRow row{binding.name, makeRowLabel(name), AttributeEditor::make(binding),
                           makeParagraph({}, "error")};
    row.editor->setObjectName(name);
    row.editor->setAccessibleName(name);
    row.editor->setWhatsThis(helpFor(binding));
    row.label->setToolTip(plainTip(helpFor(binding)));
    row.error->setObjectName(name + " error");

    auto* more = new QToolButton;
    auto* menu = new QMenu(more);
    more->setObjectName(name + " menu");
    more->setAccessibleName("More for " + name);
    more->setIcon(QIcon(":/icons/more.svg"));
    more->setFixedSize(16, formRowHeight);
    more->setPopupMode(QToolButton::InstantPopup);
    more->setMenu(menu);
    connect(menu, &QMenu::aboutToShow, this, [menu, binding, editor = row.editor] {
        menu->clear();
        editor->extendMenu(*menu);
        menu->addSeparator();
        const char* reset = binding.spec.fallback.isNull() ? "Remove" : "Use the default";
        menu->addAction(reset, editor, [binding] { binding.set({}); })->setEnabled(!binding.value().isNull());
    });

    const int line = grid_->rowCount();
    grid_->addWidget(row.label, line, 0, Qt::AlignTop);
    grid_->addWidget(row.editor, line, 1);
    grid_->addWidget(more, line, 2, Qt::AlignTop);
    addWide(row.error);
    row.editor->refresh();
    attributes_.push_back(row);
}

void NodeForm::refresh() {
    const Node& node = *document_.graph().node(slot_);
    const std::vector<Problem>& problems = document_.inference().problems(slot_);
    nameError_->hide();
    dataNote_->setText((dataNoteFor(node) + sharingNoteFor(document_.graph(), slot_)).trimmed());
    dataNote_->setVisible(!dataNote_->text().isEmpty());
    for (const AttributeRow& row : attributes_) {
        QStringList complaints;
        bool faulty = false;
        for (const Problem& problem : problems) {
            if (problem.attribute != row.name) continue;
            const bool isError = problem.severity == Severity::Error;
            faulty = faulty || isError;
            complaints << (isError ? "This node " : "Warning: this node ") + toQString(problem.complaint);
        }
        row.editor->refresh();
        row.error->setText(complaints.join('\n'));
        row.error->setVisible(!complaints.empty());
        setRole(*row.error, faulty ? "error" : "warning");
        setRole(*row.label, faulty ? "faulty" : node.attrs.find(row.name) ? "" : "muted");
    }
    for (int port = 0; port < std::ssize(inputs_); ++port) {
        const bool faulty = std::ranges::any_of(problems, [&](const Problem& problem) {
            return problem.severity == Severity::Error && std::ranges::count(problem.ports, port) > 0;
        });
        inputs_[port]->showText(wireText(wireInto(document_.graph(), {id_, port})));
        setRole(*inputs_[port], faulty ? "faulty" : "");
    }
}

}  // namespace sw::editor
