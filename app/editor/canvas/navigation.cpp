#include "app/editor/canvas/navigation.h"

#include <QMenu>

#include "app/editor/canvas/canvas.h"
#include "app/editor/document/grouping.h"
#include "app/editor/document/unfolding.h"

namespace sw::editor {
namespace {

/// The group that the selection stands in if that is unfolded, or with nothing selected the innermost such group.
void foldAroundSelected(Canvas& canvas) {
    Document& document = canvas.document();
    const Projection& shown = document.shown();
    GroupId group = canvas.scene().openGroups().empty() ? noGroup : canvas.scene().openGroups().back().group;
    if (!document.selectedBoxes().empty())
        if (const Slot box = shown.boxOf(*document.selectedBoxes().begin()); box != noSlot)
            group = shown.groupAround(box);
    if (group != noGroup && shown.isUnfolded(group)) foldGroup(document, group);
}

/// The same group in another use of the same node.
void switchUse(Document& document, int step) {
    Location location = document.location();
    if (location.uses.empty()) return;
    const UseStep last = location.uses.back();
    const Level& main = document.mainLevel();
    const auto place = placeAt(main.graph, main.inference, {location.uses.begin(), location.uses.end() - 1}, last.node);
    if (!place || place->slot == noSlot) return;
    const int count = std::max(useCountOf(nodeAt(main.graph, main.inference, *place)->checked()), 1);
    location.uses.back().use = (last.use % count + step + count) % count;
    document.goTo(std::move(location));
}

}  // namespace

bool enterSelected(Canvas& canvas) {
    Document& document = canvas.document();
    Location location = document.location();
    if (const StandIn* box = document.shown().standIn(document.currentBox())) {
        const Source value = document.viewed();
        if (box->kind == StandIn::Kind::Group)
            document.goTo({location.uses, document.outline()[box->group].path});
        else if (box->kind == StandIn::Kind::Entry)
            goToNode(canvas, location.uses, document.graph().idOf(value.slot), value.port);
        else
            leave(canvas);
        return true;
    }
    const Slot slot = document.current();
    if (slot == noSlot) return false;
    const std::vector<Use>& uses = document.inference().uses(slot);
    const bool takesElse = uses.size() == 2 && !uses[0].isTaken;
    location.uses.push_back({document.graph().idOf(slot), takesElse ? 1 : 0});
    if (!blockAt(document.model(), location.uses)) return false;
    document.goTo({location.uses, {}});
    return true;
}

bool leave(Canvas& canvas) {
    Document& document = canvas.document();
    UsePath uses = document.location().uses;
    if (const GroupId group = document.shown().view().group; group != wholeGraph) {
        document.goTo({uses, document.outline()[document.outline()[group].parent].path});
        if (const Slot box = document.shown().slotOf(group); document.shown().isBox(box)) document.select({box});
        return true;
    }
    if (uses.empty()) return false;
    const std::string holder = uses.back().node;
    uses.pop_back();
    goToNode(canvas, uses, holder);
    return true;
}

void goToNode(Canvas& canvas, const UsePath& uses, const std::string& id, int port) {
    Document& document = canvas.document();
    if (uses != document.location().uses) document.goTo({uses, {}});
    const Slot slot = document.graph().slotOf(id);
    if (!document.graph().node(slot)) return;
    document.select({slot}, port);
    canvas.reveal(slot);
}

void unfoldSelected(Canvas& canvas) {
    Document& document = canvas.document();
    const StandIn* box = document.shown().standIn(document.currentBox());
    if (!box || box->kind != StandIn::Kind::Group) {
        toggleFolding(document);
        return;
    }
    const GroupId group = box->group;
    unfoldGroup(document, group);
    const auto open = std::ranges::find(canvas.scene().openGroups(), group, &OpenGroup::group);
    const QRectF view = canvas.camera().view(canvas.size());
    if (open != canvas.scene().openGroups().end() && !view.contains(open->frame.box))
        canvas.setCamera(
            Camera::fitting(open->frame.box.adjusted(-NodeFigure::width, -40, NodeFigure::width, 40), canvas.size()));
}

void addNavigationActions(QMenu& menu, Canvas& canvas) {
    Document& document = canvas.document();
    const auto add = [&](const char* text, const char* keys, const std::function<void()>& run) {
        QAction* added = menu.addAction(text, &menu, run);
        added->setShortcuts(QKeySequence::listFromString(keys));
        return added;
    };
    QAction* enter = add("&Enter the Group or Block", "Return; Enter", [&canvas] { enterSelected(canvas); });
    // Other widgets have their own use for the key.
    enter->setShortcutContext(Qt::WidgetShortcut);
    QAction* up = add("&Leave It", "Alt+Up", [&canvas] { leave(canvas); });
    QAction* next = add("Ne&xt Copy or Branch", "Alt+Right", [&document] { switchUse(document, 1); });
    QAction* previous = add("Pre&vious Copy or Branch", "Alt+Left", [&document] { switchUse(document, -1); });
    QAction* fold = add("Fol&d the Group Again", "Shift+U", [&canvas] { foldAroundSelected(canvas); });
    QAction* groups = add("G&roups", "Ctrl+Shift+G", [&canvas] {
        if (!toggleGroups(canvas.document()))
            canvas.showHint("This graph has no groups: it is small, or has neither scopes nor repeats.");
    });
    groups->setCheckable(true);
    canvas.addActions({enter, up, fold});

    const auto follow = [=, &document] {
        const Slot slot = document.current();
        enter->setEnabled(slot == noSlot ? document.currentBox() != noSlot
                                         : useCountOf(document.inference().checked(slot)) > 0);
        up->setEnabled(document.location() != Location());
        for (QAction* other : {next, previous}) other->setEnabled(document.block().has_value());
        fold->setEnabled(!document.shown().view().open.empty());
        groups->setChecked(!document.shown().isFlat());
    };
    QObject::connect(&document, &Document::selectionChanged, &menu, follow);
    QObject::connect(&document, &Document::changed, &menu, follow);
    QObject::connect(groups, &QAction::triggered, &menu, follow);
    follow();
}

}  // namespace sw::editor
