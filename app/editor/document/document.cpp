#include "app/editor/document/document.h"

#include <QDir>

#include <algorithm>
#include <numeric>
#include "app/editor/document/grouping.h"
#include "app/editor/document/placing.h"
#include "app/pictures/qt_text.h"
#include "core/formats/graph/graph_file.h"
#include "core/outline/view_state.h"

namespace sw::editor {

namespace {

/// The blocks that a patch defines belong to the model, and all else to the block that is being edited.
Applied applyWithinBlock(Graph& model, Graph& block, const Patch& patch) {
    Patch outer;
    Patch inner;
    for (const Patch::Edit& edit : patch.edits)
        (std::holds_alternative<Patch::SetBlock>(edit) ? outer : inner).edits.push_back(edit);
    Applied applied = block.apply(inner);
    applied.inverse.append(model.apply(outer).inverse);
    applied.changes.blocks = !outer.empty();
    return applied;
}

}  // namespace

/// Holds the patch that leads to the other side of this step, whichever side that is.
class Document::PatchCommand : public QUndoCommand {
public:
    PatchCommand(Document& document, const QString& what, Patch patch, bool regroups = false)
        : QUndoCommand(what),
          document_(document),
          patch_(std::move(patch)),
          drag_(document.together_ != 0 ? document.together_ : document.drag_),
          location_(document.location_),
          block_(document.block_),
          regroups_(regroups) {}

    /// A step that adds or removes nodes also swaps the selections from before and after it.
    void redo() override {
        if (document_.location_ != location_ || document_.block_ != block_) document_.enter(location_, block_);
        const bool setsNodes = std::ranges::any_of(
            patch_.edits, [](const Patch::Edit& edit) { return std::holds_alternative<Patch::SetNode>(edit); });
        std::set<Slot> left = setsNodes ? document_.selectedBoxes() : std::set<Slot>();
        const auto isThere = [&](Slot slot) {
            return slot < document_.graph().slotCount() &&
                   (document_.graph().node(slot) || document_.shown().standIn(slot));
        };
        patch_ = document_.apply(patch_, regroups_);
        const bool lostSome = !std::ranges::all_of(left, isThere);
        if (std::set<Slot> back = std::exchange(selection_, std::move(left));
            std::exchange(lostSome_, lostSome) || lostSome) {
            std::erase_if(back, std::not_fn(isThere));
            if (hasRun_) document_.select(std::move(back));
        }
        hasRun_ = true;
    }
    void undo() override { redo(); }
    int id() const override { return drag_ == 0 ? -1 : drag_; }
    /// The inverse of a drag's first edit undoes the later ones too, but for what else a key changes meanwhile.
    bool mergeWith(const QUndoCommand* later) override {
        std::set<std::pair<size_t, std::string>> covered;
        for (const Patch::Edit& edit : patch_.edits) covered.insert(targetOf(edit));
        Patch rest = static_cast<const PatchCommand*>(later)->patch_;
        std::erase_if(rest.edits, [&](const Patch::Edit& edit) { return covered.contains(targetOf(edit)); });
        patch_ = std::move(rest.append(std::move(patch_)));
        return true;
    }

    void rebase(const std::filesystem::path& from, const std::filesystem::path& to) {
        for (Patch::Edit& edit : patch_.edits) {
            if (auto* definition = std::get_if<Patch::SetBlock>(&edit); definition && definition->block) {
                Graph block = *definition->block;
                block.apply(rebasePaths(block, from, to));
                definition->block = std::make_shared<const Graph>(std::move(block));
            }
            if (auto* keys = std::get_if<Patch::SetExtras>(&edit))
                if (const auto moved = rebasedPath(keys->extras[weightsKey], from, to))
                    keys->extras.set(weightsKey, *moved);
            auto* assignment = std::get_if<Patch::SetNode>(&edit);
            if (!assignment || !assignment->node) continue;
            const Patch rebased = rebasePaths(Graph({assignment->node}), from, to);
            if (!rebased.empty()) assignment->node = std::get<Patch::SetNode>(rebased.edits.front()).node;
        }
    }

private:
    /// The kind of an edit, and the node that it is to.
    static std::pair<size_t, std::string> targetOf(const Patch::Edit& edit) {
        if (const auto* node = std::get_if<Patch::SetNode>(&edit)) return {edit.index(), node->id};
        if (const auto* block = std::get_if<Patch::SetBlock>(&edit)) return {edit.index(), block->name};
        const auto* position = std::get_if<Patch::SetPosition>(&edit);
        return {edit.index(), position ? position->id : ""};
    }

    Document& document_;
    Patch patch_;
    int drag_;
    Location location_;
    std::optional<std::string> block_;
    bool regroups_;
    /// What was selected on the other side, and whether coming from there removed any of it.
    std::set<Slot> selection_;
    bool lostSome_ = false;
    bool hasRun_ = false;
};

Document::Document() {
    start();
}

void Document::start(Graph graph, const QString& title) {
    path_.clear();
    folder_ = QDir::homePath().toStdString();
    title_ = title;
    replace(LaidOutGraph(std::move(graph)));
}

void Document::adopt(LaidOutGraph opened, const std::filesystem::path& path) {
    setFile(path);
    replace(std::move(opened));
}

void Document::resume(LaidOutGraph recovered, const std::filesystem::path& path, const std::filesystem::path& folder,
                      const QString& title) {
    path_ = path;
    folder_ = folder;
    title_ = title;
    replace(std::move(recovered));
    history_.resetClean();
}

Graph Document::copyFor(const std::filesystem::path& path) const {
    const std::filesystem::path to = std::filesystem::absolute(path).lexically_normal().parent_path();
    Graph copy = model();
    if (to != folder_) copy.apply(rebasePaths(copy, folder_, to));
    copy.apply({{Patch::SetExtras{withViewState(copy, {{"at", location_.toValue()}})}}});
    return copy;
}

void Document::markSaved(const std::filesystem::path& path) {
    const std::filesystem::path from = folder_;
    setFile(path);
    const std::filesystem::path& to = folder_;
    if (const Patch rebasing = from == to ? Patch() : rebasePaths(model(), from, to); !rebasing.empty()) {
        const Location here = location_;
        if (block_) goTo({});
        apply(rebasing);
        goTo(here);
    }
    // Undo must not bring back a path that was relative to the old folder.
    for (int index = 0; from != to && index < history_.count(); ++index) commandAt(index).rebase(from, to);
    history_.setClean();
    Q_EMIT fileChanged();
}

void Document::goTo(Location location) {
    while (!location.uses.empty() && !blockAt(model(), location.uses)) {
        location.uses.pop_back();
        location.group.clear();
    }
    std::optional<std::string> block = blockAt(model(), location.uses);
    if (location != location_) enter(std::move(location), std::move(block));
}

void Document::uncover(Slot node) {
    if (!graph().node(node) || graph().node(shown_.boxOf(node))) return;
    Slot holder = shown_.upstreamOf({node}).slot;
    while (shown_.isRow(holder)) holder = shown_.upstreamOf({graph().consumers(holder).front()}).slot;
    std::set<Slot> selected = boxes_;
    const int port = port_;
    goTo({location_.uses, outline()[outline().groupOf(holder)].path});
    select(std::move(selected), port);
}

void Document::edit(const QString& what, Patch patch) {
    if (!patch.empty()) history_.push(new PatchCommand(*this, what, withNewNodesGrouped(shown_, std::move(patch))));
}

void Document::restructure(const QString& what, Patch patch) {
    if (patch.empty()) return;
    goTo({});
    history_.push(new PatchCommand(*this, what, std::move(patch), true));
}

void Document::beginDrag() {
    drag_ = ++dragCount_;
}

void Document::editTogether(const std::function<void()>& edits) {
    together_ = ++dragCount_;
    edits();
    together_ = 0;
}

void Document::cancelDrag() {
    const int drag = std::exchange(drag_, 0);
    if (history_.index() == 0) return;
    PatchCommand& last = commandAt(history_.index() - 1);
    if (last.id() != drag) return;
    last.undo();
    // The stack drops an obsolete command without calling it.
    last.setObsolete(true);
    history_.undo();
}

std::vector<Problem> Document::tryOut(const Patch& patch, const std::string& id) {
    return problemsAfter(level().graph, level().inference, patch, id);
}

int Document::currentPort() const {
    if (const StandIn* box = shown_.standIn(currentBox())) return port_ < std::ssize(box->outputs) ? port_ : 0;
    return current() != noSlot && port_ < inference().checked(current()).outputCount ? port_ : 0;
}

void Document::select(std::set<Slot> boxes, int port) {
    if (boxes == boxes_ && port == port_) return;
    port_ = port;
    boxes_ = std::move(boxes);
    resolveSelection();
    Q_EMIT selectionChanged();
}

bool Document::resolveSelection() {
    const bool shrank = std::erase_if(boxes_, [&](Slot box) { return !graph().node(box) && !shown_.standIn(box); }) > 0;
    holdsStandIn_ = !shown_.isFlat() && std::ranges::any_of(boxes_, [&](Slot box) { return shown_.standIn(box); });
    std::set<Slot> nodes;
    if (holdsStandIn_)
        for (const Slot box : boxes_) std::ranges::copy(shown_.nodesOf(box), std::inserter(nodes, nodes.end()));
    selection_.swap(nodes);
    return shrank || nodes != selection_;
}

void Document::replace(LaidOutGraph laidOut) {
    Q_EMIT opening();
    history_.clear();
    main_ = std::move(laidOut);
    const Location saved = Location::from(viewStateOf(model())["at"]);
    main_.graph.apply({{Patch::SetExtras{withViewState(model(), {{"at", {}}})}}});
    inner_ = {};
    block_.reset();
    location_ = {};
    boxes_.clear();
    drag_ = 0;
    project();
    resolveSelection();
    Q_EMIT replaced();
    Q_EMIT selectionChanged();
    Q_EMIT fileChanged();
    goTo(saved);
}

void Document::enter(Location location, std::optional<std::string> block) {
    const bool isOtherGraph = location.uses != location_.uses || block != block_;
    location_ = std::move(location);
    block_ = std::move(block);
    if (isOtherGraph) inner_ = {};
    if (isOtherGraph && block_) {
        inner_.graph = *model().blocks().at(*block_);
        inner_.inference = Inference(inner_.graph, scopeOfUse(main_, location_.uses, *block_, {}));
        inner_.findGroups();
    }
    boxes_.clear();
    drag_ = 0;
    showGroup();
    resolveSelection();
    if (isOtherGraph)
        Q_EMIT replaced();
    else
        Q_EMIT navigated();
    Q_EMIT selectionChanged();
}

void Document::showGroup() {
    project();
    level().graph.apply(placeUnplaced(shown_, shown_.boxes()));
    storeBlock();
}

void Document::project() {
    Level& own = level();
    const GroupId group = std::max(own.outline.find(location_.group), wholeGraph);
    location_.group = own.outline[group].path;
    shown_ = Projection(own.graph, own.inference, own.outline, viewOf(model(), own.graph, own.outline, group));
}

void Document::storeBlock() {
    if (block_) main_.graph.apply(Patch().define(*block_, inner_.graph));
}

std::vector<Slot> Document::infer(const Changes& changes) {
    if (!block_) return main_.inference.update(main_.graph, changes);
    if (!changes.altersValues()) return {};
    // An edit of a block reaches all its uses, and through earlier ones what this one is given.
    storeBlock();
    main_.inference = Inference(main_.graph);
    inner_.inference = Inference(inner_.graph, scopeOfUse(main_, location_.uses, *block_, inner_.inference.scope()));
    std::vector<Slot> all(inner_.graph.slotCount());
    std::iota(all.begin(), all.end(), 0);
    return all;
}

void Document::setFile(const std::filesystem::path& path) {
    path_ = std::filesystem::absolute(path).lexically_normal();
    folder_ = path_.parent_path();
    title_ = toQString(path_.filename().string());
}

Patch Document::apply(const Patch& patch, bool regroups) {
    Level& own = level();
    const Value wasGrouped = viewStateOf(own.graph)["groups"];
    Applied applied = block_ ? applyWithinBlock(main_.graph, own.graph, patch) : own.graph.apply(patch);
    Changes& changes = applied.changes;
    std::vector<Slot> affected = infer(changes);
    affected.insert(affected.end(), changes.nodes.begin(), changes.nodes.end());
    std::ranges::sort(affected);
    affected.erase(std::ranges::unique(affected).begin(), affected.end());

    const bool regrouped = regroups || viewStateOf(own.graph)["groups"] != wasGrouped;
    if (regrouped)
        own.outline = showsGroups(own.graph) ? Outline(own.graph, own.inference) : Outline();
    else
        assignGroups(own.outline, own.graph, changes.nodes);
    const bool reprojected = regrouped || !shown_.outlasts(changes);
    if (reprojected) project();
    // Giving a folded node a place can unfold others.
    while (true) {
        const Patch placing =
            placeUnplaced(shown_, reprojected ? shown_.boxes() : strandedBy(shown_, applied, affected));
        if (placing.empty()) break;
        Applied placed = own.graph.apply(placing);
        applied.inverse = std::move(placed.inverse.append(std::move(applied.inverse)));
        std::ranges::copy(placed.changes.moved, std::back_inserter(changes.moved));
        if (!shown_.outlasts(placed.changes)) project();
    }
    storeBlock();

    const bool reselected = (reprojected || !changes.nodes.empty()) && resolveSelection();
    if (regrouped) Q_EMIT navigated();
    Q_EMIT changed(changes, affected);
    if (reselected) Q_EMIT selectionChanged();
    return std::move(applied.inverse);
}

Document::PatchCommand& Document::commandAt(int index) {
    return const_cast<PatchCommand&>(static_cast<const PatchCommand&>(*history_.command(index)));
}

}  // namespace sw::editor
