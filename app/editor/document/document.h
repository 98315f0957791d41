#pragma once

#include <QObject>
#include <QUndoStack>
#include <filesystem>
#include <set>

#include "core/infer/inference.h"

namespace sw::editor {

/// A graph that is ready to be shown. Making one is the slow part of opening a file, and needs no document.
struct LaidOutGraph {
    explicit LaidOutGraph(Graph read = {});

    Graph graph;
    Inference inference;
};

/// An open graph: what is known of it, its history, its file and its selection.
class Document : public QObject {
    Q_OBJECT

public:
    Document();

    const Graph& graph() const { return graph_; }
    const Inference& inference() const { return inference_; }
    QUndoStack& history() { return history_; }

    /// Empty until the graph has a file.
    const std::filesystem::path& path() const { return path_; }
    /// What the graph's relative paths start from.
    const std::filesystem::path& folder() const { return folder_; }
    /// The file's name, or one to suggest for it.
    const QString& title() const { return title_; }

    /// Starts afresh with a graph that has no file.
    void start(Graph graph = {}, const QString& title = "untitled.json");
    /// Starts afresh with the graph that was read from this file.
    void adopt(LaidOutGraph opened, const std::filesystem::path& path);
    /// Starts afresh with work that was never saved. `path` may be empty.
    void resume(LaidOutGraph recovered, const std::filesystem::path& path, const std::filesystem::path& folder,
                const QString& title);
    /// The graph with its paths made relative to that file's folder. It shares its nodes and their data.
    Graph copyFor(const std::filesystem::path& path) const;
    /// Call it once `copyFor(path)` has been written there.
    void markSaved(const std::filesystem::path& path);

    /// One undo step, named `what`. An empty patch is none.
    void edit(const QString& what, Patch patch);
    /// The edits between these calls make one undo step. Each must assign the same things as the first.
    void beginDrag();
    void endDrag() { drag_ = 0; }
    /// Ends the drag as if it had never begun.
    void cancelDrag();
    bool isDragging() const { return drag_ != 0; }

    /// The problems that a patch would leave on a node.
    std::vector<Problem> tryOut(const Patch& patch, const std::string& id);

    const std::set<Slot>& selection() const { return selection_; }
    /// The selected node if there is exactly one, else `noSlot`.
    Slot current() const { return selection_.size() == 1 ? *selection_.begin() : noSlot; }
    /// Which of the current node's outputs is being looked at.
    int currentPort() const;
    void select(std::set<Slot> nodes, int port = 0);

Q_SIGNALS:
    /// Another graph has taken this one's place, and no slot means what it did.
    void replaced();
    /// `affected` has every slot whose node or facts may differ, but not those that only moved.
    void changed(const sw::Changes& changes, const std::vector<sw::Slot>& affected);
    void selectionChanged();
    void fileChanged();

private:
    class PatchCommand;

    void replace(LaidOutGraph laidOut);
    void setFile(const std::filesystem::path& path);
    /// Returns the inverse.
    Patch apply(const Patch& patch);
    PatchCommand& commandAt(int index);

    Graph graph_;
    Inference inference_;
    QUndoStack history_;
    std::filesystem::path path_;
    std::filesystem::path folder_;
    QString title_;
    std::set<Slot> selection_;
    int port_ = 0;
    int drag_ = 0;
    int dragCount_ = 0;
};

}  // namespace sw::editor
