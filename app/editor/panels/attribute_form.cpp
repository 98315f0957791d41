#include "app/editor/panels/attribute_form.h"

#include <QGridLayout>
#include <QLabel>
#include <QMenu>
#include <QToolButton>

#include "app/editor/widgets/widgets.h"
#include "app/pictures/qt_text.h"

namespace sw::editor {
namespace {

QString helpFor(const AttributeBinding& binding) {
    if (binding.spec.help.empty()) return toQString(binding.name) + " is not an attribute of this operator.";
    return toQString(binding.name) + ": " + toQString(binding.spec.help) + "\nTakes " +
           toQString(describeType(binding.spec)) + ".";
}

/// One that is written is shown even where it has no effect, so that it can be removed.
bool isWorthShowing(const AttributeBinding& binding) {
    return std::ranges::any_of(binding.nodes, [&](const std::string& id) {
        const Slot slot = binding.document->graph().slotOf(id);
        const CheckedNode& checked = binding.document->inference().checked(slot);
        return binding.document->graph().node(slot)->attrs.find(binding.name) || !checked.isSound() ||
               (applies(*checked.op, checked.attrs, binding.name) &&
                (binding.name != "allow_untrained" || binding.document->model().weights()));
    });
}

}  // namespace

std::vector<AttributeBinding> AttributeForm::bindingsFor(Document& document, const std::vector<Slot>& nodes) {
    std::vector<std::string> ids;
    std::set<const Operator*> operators;
    for (const Slot slot : nodes) {
        ids.push_back(document.graph().idOf(slot));
        operators.insert(document.inference().checked(slot).op);
    }
    const auto has = [](const Operator* op, const AttributeSpec& wanted) {
        return op && std::ranges::any_of(op->attributes, [&](const AttributeSpec& spec) {
                   return spec.name == wanted.name && spec.type == wanted.type && spec.words == wanted.words &&
                          spec.fallback == wanted.fallback;
               });
    };
    std::vector<AttributeBinding> bindings;
    if (const Operator* first = document.inference().checked(nodes.front()).op)
        for (const AttributeSpec& spec : first->attributes)
            if (std::ranges::all_of(operators, [&](const Operator* op) { return has(op, spec); }))
                bindings.push_back({&document, ids, std::string(spec.name), spec});
    if (nodes.size() > 1) return bindings;
    // Those that the schema lacks get a row too, so that they can be corrected or removed.
    for (const auto& [name, value] : document.graph().node(nodes.front())->attrs)
        if (std::ranges::count(bindings, name, &AttributeBinding::name) == 0)
            bindings.push_back({&document, ids, name, {.type = AttributeType::Factor}});
    return bindings;
}

AttributeForm::AttributeForm(const std::vector<AttributeBinding>& bindings) {
    makeFormGrid(this);
    for (const AttributeBinding& binding : bindings) addRow(binding);
}

void AttributeForm::addRow(const AttributeBinding& binding) {
    const QString name = toQString(binding.name);
    auto* more = new QToolButton;
    const Row row{binding, makeRowLabel(name), AttributeEditor::make(binding), more, makeParagraph({}, "error")};
    row.editor->setObjectName(name);
    row.editor->setAccessibleName(name);
    row.editor->setWhatsThis(helpFor(binding));
    row.label->setToolTip(plainTip(helpFor(binding)));
    row.error->setObjectName(name + " error");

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
        menu->addAction(reset, editor, [binding] { binding.set({}); })
            ->setEnabled(!binding.value().isNull() || binding.isMixed());
    });

    auto* grid = static_cast<QGridLayout*>(layout());
    const int line = grid->rowCount();
    grid->addWidget(row.label, line, 0, Qt::AlignTop);
    grid->addWidget(row.editor, line, 1);
    grid->addWidget(more, line, 2, Qt::AlignTop);
    grid->addWidget(row.error, line + 1, 0, 1, 3);
    row.editor->refresh();
    rows_.push_back(row);
}

void AttributeForm::refresh() {
    for (const Row& row : rows_) {
        const Document& document = *row.binding.document;
        const Slot slot = document.graph().slotOf(row.binding.nodes.front());
        QStringList complaints;
        bool faulty = false;
        for (const Problem& problem : document.inference().problems(slot)) {
            if (problem.attribute != row.binding.name || row.binding.nodes.size() > 1) continue;
            const bool isError = problem.severity == Severity::Error;
            faulty = faulty || isError;
            complaints << (isError ? "This node " : "Warning: this node ") + toQString(problem.complaint);
        }
        const bool isShown = !complaints.empty() || isWorthShowing(row.binding);
        for (QWidget* part : std::array<QWidget*, 3>{row.label, row.editor, row.menu}) part->setVisible(isShown);
        row.editor->refresh();
        row.error->setText(complaints.join('\n'));
        row.error->setVisible(!complaints.empty());
        setRole(*row.error, faulty ? "error" : "warning");
        setRole(*row.label, faulty ? "faulty" : row.binding.value().isNull() ? "muted" : "");
    }
}

}  // namespace sw::editor
