#include "app/editor/window/model_menu.h"

#include <QDialog>
#include <QDialogButtonBox>
#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>
#include <QMenu>

#include "app/editor/canvas/canvas.h"
#include "app/editor/document/surgery_selection.h"
#include "app/editor/panels/operator_list.h"
#include "app/editor/widgets/widgets.h"
#include "app/editor/window/diff_actions.h"
#include "app/editor/window/step_runner.h"
#include "app/pictures/qt_text.h"
#include "app/pictures/value_text.h"
#include "core/formats/formats.h"
#include "core/formats/graph/graph_file.h"
#include "core/formats/onnx/opset_choice.h"
#include "core/rewrite/rewriter.h"
#include "core/tensor/picture_axes.h"

namespace sw::editor {
namespace {

/// A label and a text for each field.
using Answers = std::vector<std::pair<std::string, QString>>;

/// Returns the fields that were changed, and none if the dialog is cancelled.
Answers askFor(QWidget* window, const QString& title, const QString& help, const Answers& fields) {
    QDialog dialog(window);
    dialog.setWindowTitle(title);
    auto* form = new QFormLayout(&dialog);
    form->setSizeConstraint(QLayout::SetFixedSize);
    form->addRow(makeLabel(help, "muted"));
    std::vector<QLineEdit*> lines;
    for (const auto& [label, text] : fields)
        form->addRow(makeLabel(toQString(label)), lines.emplace_back(new QLineEdit(text)));
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
    form->addRow(buttons);
    QObject::connect(buttons, &QDialogButtonBox::accepted, &dialog, &QDialog::accept);
    QObject::connect(buttons, &QDialogButtonBox::rejected, &dialog, &QDialog::reject);
    lines.front()->selectAll();
    if (dialog.exec() != QDialog::Accepted) return {};
    Answers changed;
    for (size_t k = 0; k < lines.size(); ++k)
        if (lines[k]->text() != fields[k].second) changed.emplace_back(fields[k].first, lines[k]->text());
    return changed;
}

int64_t wholeNumberIn(const QString& text) {
    const Value number = parseItem(text);
    if (!number.isInteger()) throw Error("{} is no whole number", quote(text.toStdString()));
    return number.integer();
}

Graph openBeside(const std::filesystem::path& folder, const QString& file) {
    const std::filesystem::path path = file.toStdString();
    Graph other = openGraph(path);
    other.apply(rebasePaths(other, path.parent_path(), folder));
    return other;
}

/// Lives as long as the canvas.
class ModelActions : public QObject {
public:
    ModelActions(QMenu& menu, const WindowParts& parts)
        : QObject(parts.canvas), menu_(menu), parts_(parts), document_(parts.document), steps_(*new StepRunner(parts)) {
        onSelection(add("Select &Upstream", "Ctrl+Shift+Left", [this] { selectStream(document_, Stream::Up); }));
        onSelection(add("Select Do&wnstream", "Ctrl+Shift+Right", [this] { selectStream(document_, Stream::Down); }));
        parts.canvas->addAction(
            onSelection(add("&Keep Only What the Selection Needs", "K", [this] { cut({}, lastValuesOf(document_)); })));
        parts.canvas->addAction(onSelection(
            add("Keep Only What &Follows the Selection", "Shift+K", [this] { cut(lastValuesOf(document_), {}); })));
        parts.canvas->addAction(
            onSelection(add("&Replace All Like the Selection…", "Ctrl+H", [this] { searchForReplacement(); })));
        add("Replace by Two Graph Fi&les…", "", [this] { replaceByFiles(); });
        add("&Join a Model On…", "", [this] { join(); });
        menu.addSeparator();
        add("Set the Inputs' S&hapes…", "Ctrl+Shift+I", [this] { setShapes(); });
        add("Fix Named Si&zes…", "", [this] { fixSizes(); });
        add("Take the Picture as &Bytes", "Ctrl+Shift+U", [this] { takeBytes(); });
        menu.addSeparator();
        add("&Simplify", "Ctrl+Shift+Y", [this] {
            steps_.start("Simplify", [](const Graph& model, const std::stop_token& stop) {
                return surgery::simplify(model, false, stop);
            });
        });
        add("Make It float&16", "", [this] { halve({}); });
        onSelection(add("Make It float16, &Except the Selection", "", [this] { halve(selectedPaths(document_)); }));
        add("Set the ONNX &Opset…", "", [this] { setOpset(); });
        QAction* proves = menu.addAction("&Check the Results after Each Step");
        proves->setCheckable(true);
        proves->setChecked(true);
        connect(proves, &QAction::toggled, &steps_, &StepRunner::setProving);
        menu.addSeparator();
        addDiffActions(menu, parts);
    }

private:
    QAction* add(const QString& text, const char* keys, const std::function<void()>& run) {
        return menu_.addAction(text, QKeySequence(keys), this, [this, run] {
            // Leaving a field commits what was typed into it.
            parts_.canvas->setFocus();
            run();
        });
    }

    QAction* onSelection(QAction* action) {
        action->setEnabled(false);
        connect(&document_, &Document::selectionChanged, action,
                [this, action] { action->setEnabled(!document_.selection().empty()); });
        return action;
    }

    /// The main graph's, where it is known.
    std::vector<std::pair<std::string, Fact>> inputs() const {
        std::vector<std::pair<std::string, Fact>> all;
        for (const Slot slot : nodesWithRole(document_.model(), Role::Input))
            if (const Fact* fact = document_.mainLevel().inference.fact({slot}))
                all.emplace_back(document_.model().idOf(slot), *fact);
        return all;
    }

    Answers ask(const QString& title, const QString& help, const Answers& fields, const char* ifNone) const {
        if (!fields.empty()) return askFor(parts_.canvas->window(), title, help, fields);
        parts_.canvas->showHint(ifNone);
        return {};
    }

    void cut(const std::vector<std::string>& from, const std::vector<std::string>& to) {
        steps_.start("Cut the Model",
                     [from, to](const Graph& model, const auto&) { return surgery::cut(model, from, to); });
    }

    void halve(const std::vector<std::string>& excepted) {
        steps_.start("Make It float16",
                     [excepted](const Graph& model, const auto&) { return surgery::halve(model, excepted); });
    }

    void searchForReplacement() {
        auto* list =
            new OperatorList(OperatorList::Use::Popup, document_, [] { return Wire(); }, &OperatorChoice::suitsAWire);
        QFrame* popup =
            makeSearchPopup(*parts_.canvas, makeLabel("Replace all like the selection with", "heading"), list);
        connect(list, &OperatorList::chosen, this, [this, popup](const OperatorChoice& choice) {
            popup->close();
            try {
                steps_.start("Replace All",
                             [graphs = replacementFor(document_, choice)](const Graph& model, const auto&) {
                                 return surgery::replace(model, graphs.first, graphs.second);
                             });
            } catch (const Error& failure) {
                parts_.files.showFailure(failure.what());
            }
        });
        popup->move(parts_.canvas->mapToGlobal(parts_.canvas->rect().center() - popup->rect().center()));
        popup->show();
        list->setFocus();
    }

    void replaceByFiles() {
        const QString find = parts_.files.chooseModel("The graph to find");
        const QString with = find.isEmpty() ? QString() : parts_.files.chooseModel("Its replacement");
        if (with.isEmpty()) return;
        steps_.start("Replace All", [find, with, folder = document_.folder()](const Graph& model, const auto&) {
            return surgery::replace(model, openBeside(folder, find), openBeside(folder, with));
        });
    }

    /// To the selected outputs, or else to all, in their order.
    void join() {
        std::vector<std::string> outputs;
        for (const Slot slot : nodesWithRole(document_.model(), Role::Output))
            if (!document_.block() && document_.selection().contains(slot))
                outputs.push_back(document_.model().idOf(slot));
        const QString file = parts_.files.chooseModel("The model to join on");
        if (file.isEmpty()) return;
        steps_.start("Join a Model On", [outputs, file, folder = document_.folder()](const Graph& model, const auto&) {
            const Graph other = openBeside(folder, file);
            std::vector<std::pair<std::string, std::string>> wires;
            for (const Slot input : nodesWithRole(other, Role::Input))
                if (wires.size() < outputs.size()) wires.emplace_back(outputs[wires.size()], other.idOf(input));
            return surgery::join(model, other, wires);
        });
    }

    void setShapes() {
        Answers fields;
        for (const auto& [id, fact] : inputs())
            fields.emplace_back(id, toQString(toBriefString(fact.shape)).replace("×", ", "));
        const Answers typed = ask("Set the inputs' shapes",
                                  "A name frees a size. Nodes that have the old sizes written into them follow.",
                                  fields, "The model has no input whose shape is known.");
        if (typed.empty()) return;
        steps_.start("Set the Shapes", [typed](const Graph& model, const auto&) {
            std::map<std::string, Shape> shapes;
            for (const auto& [id, text] : typed) shapes[id] = parseShape(text);
            return surgery::setShapes(model, shapes);
        });
    }

    void fixSizes() {
        Answers fields;
        for (const auto& [name, size] : usualTrialSizes(document_.model(), document_.mainLevel().inference))
            if (!name.starts_with('#')) fields.emplace_back(name, "");
        const Answers typed =
            ask("Fix named sizes", "A size that is left empty stays free.", fields, "No input has a named size.");
        if (typed.empty()) return;
        steps_.start("Fix the Sizes", [typed](const Graph& model, const auto&) {
            std::map<std::string, int64_t> sizes;
            for (const auto& [name, text] : typed) sizes[name] = wholeNumberIn(text);
            return surgery::fixSizes(model, sizes);
        });
    }

    /// The selected input, or else the first that is a picture of floats.
    void takeBytes() {
        std::string chosen;
        for (const auto& [id, fact] : inputs()) {
            const bool isSelected = !document_.block() && document_.selection().contains(document_.model().slotOf(id));
            if (isSelected || (chosen.empty() && isFloat(fact.dtype) && pictureAxesOf(fact.shape, fact.roles)))
                chosen = id;
        }
        if (chosen.empty())
            parts_.canvas->showHint("No input is a picture of floats.");
        else
            steps_.start("Take the Picture as Bytes",
                         [chosen](const Graph& model, const auto&) { return surgery::takeBytes(model, chosen); });
    }

    void setOpset() {
        const QString help =
            QString("Exports are now written at opset %1.").arg(onnx::plannedOpsetOf(document_.model()));
        const Answers typed = askFor(parts_.canvas->window(), "Set the ONNX opset", help, {{"opset", ""}});
        if (typed.empty()) return;
        steps_.start("Set the Opset", [text = typed[0].second](const Graph& model, const auto&) {
            return surgery::setOpset(model, wholeNumberIn(text));
        });
    }

    QMenu& menu_;
    const WindowParts& parts_;
    Document& document_;
    StepRunner& steps_;
};

}  // namespace

void fillModelMenu(QMenu& menu, const WindowParts& parts) {
    new ModelActions(menu, parts);
}

}  // namespace sw::editor
