#include "app/editor/document/document.h"

#include <QDir>

#include <algorithm>
#include "app/editor/document/unfolding.h"
#include "app/pictures/arrange_nodes.h"
#include "app/pictures/qt_text.h"
#include "core/formats/graph/graph_file.h"

namespace sw::editor {

/// Holds the patch that leads to the other side of this step, whichever side that is.
class Document::PatchCommand : public QUndoCommand {
public:
    PatchCommand(Document& document, const QString& what, Patch patch)
        : QUndoCommand(what), document_(document), patch_(std::move(patch)), drag_(document.drag_) {}

    /// A step that adds or removes nodes also swaps the selections from before and after it.
    void redo() override {
        const bool setsNodes = std::ranges::any_of(
            patch_.edits, [](const Patch::Edit& edit) { return std::holds_alternative<Patch::SetNode>(edit); });
        std::set<Slot> left = setsNodes ? document_.selection() : std::set<Slot>();
        const auto isThere = [&](Slot slot) { return document_.graph().node(slot) != nullptr; };
        patch_ = document_.apply(patch_);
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
    /// What was selected on the other side, and whether coming from there removed any of it.
    std::set<Slot> selection_;
    bool lostSome_ = false;
    bool hasRun_ = false;
};

LaidOutGraph::LaidOutGraph(Graph read) : graph(std::move(read)), inference(graph) {
    graph.apply(arrangeUnplaced(graph, inference));
}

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
    Graph copy = graph_;
    if (to != folder_) copy.apply(rebasePaths(graph_, folder_, to));
    return copy;
}

void Document::markSaved(const std::filesystem::path& path) {
    const std::filesystem::path from = folder_;
    setFile(path);
    const std::filesystem::path& to = folder_;
    if (from != to) apply(rebasePaths(graph_, from, to));
    // Undo must not bring back a path that was relative to the old folder.
    for (int index = 0; from != to && index < history_.count(); ++index) commandAt(index).rebase(from, to);
    history_.setClean();
    Q_EMIT fileChanged();
}

void Document::edit(const QString& what, Patch patch) {
    if (!patch.empty()) history_.push(new PatchCommand(*this, what, std::move(patch)));
}

void Document::beginDrag() {
    drag_ = ++dragCount_;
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
    return problemsAfter(graph_, inference_, patch, id);
}

int Document::currentPort() const {
    return current() != noSlot && port_ < inference_.checked(current()).outputCount ? port_ : 0;
}

void Document::select(std::set<Slot> nodes, int port) {
    if (nodes == selection_ && port == port_) return;
    port_ = port;
    selection_ = std::move(nodes);
    Q_EMIT selectionChanged();
}

void Document::replace(LaidOutGraph laidOut) {
    graph_ = std::move(laidOut.graph);
    inference_ = std::move(laidOut.inference);
    history_.clear();
    selection_.clear();
    drag_ = 0;
    Q_EMIT replaced();
    Q_EMIT selectionChanged();
    Q_EMIT fileChanged();
}

void Document::setFile(const std::filesystem::path& path) {
    path_ = std::filesystem::absolute(path).lexically_normal();
    folder_ = path_.parent_path();
    title_ = toQString(path_.filename().string());
}

Patch Document::apply(const Patch& patch) {
    Applied applied = graph_.apply(patch);
    if (const Patch placing = placeStranded(graph_, applied); !placing.empty()) {
        Applied placed = graph_.apply(placing);
        applied.inverse = std::move(placed.inverse.append(std::move(applied.inverse)));
        std::ranges::copy(placed.changes.moved, std::back_inserter(applied.changes.moved));
    }
    std::vector<Slot> affected = inference_.update(graph_, applied.changes);
    size_t deselected = 0;
    for (const Slot slot : applied.changes.nodes) {
        affected.push_back(slot);
        if (!graph_.node(slot)) deselected += selection_.erase(slot);
    }
    std::ranges::sort(affected);
    affected.erase(std::ranges::unique(affected).begin(), affected.end());
    Q_EMIT changed(applied.changes, affected);
    if (deselected > 0) Q_EMIT selectionChanged();
    return std::move(applied.inverse);
}

Document::PatchCommand& Document::commandAt(int index) {
    return const_cast<PatchCommand&>(static_cast<const PatchCommand&>(*history_.command(index)));
}

}  // namespace sw::editor
