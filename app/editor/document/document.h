#pragma once

#include <QObject>
#include <QUndoStack>
#include <filesystem>
#include <set>

#include "app/editor/document/level.h"
#include "core/outline/projection.h"

namespace sw::editor {

/// An open model: what is known of it, its history, its file, the part that has been entered, and the selection there.
class Document : public QObject {
    Q_OBJECT

public:
    Document();

    const Level& mainLevel() const { return main_; }
    const Graph& model() const { return main_.graph; }
    /// The main graph, or the block that has been entered. Slots and edits are of this one.
    const Graph& graph() const { return shown_.graph(); }
    const Inference& inference() const { return shown_.inference(); }
    const Outline& outline() const { return shown_.outline(); }
    const Projection& shown() const { return shown_; }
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

    const Location& location() const { return location_; }
    /// The name of the block that has been entered.
    const std::optional<std::string>& block() const { return block_; }
    /// Goes as far as the location leads, and lays out what has not been seen before. It is no edit.
    void goTo(Location location);
    /// Enters whichever group shows this node, unless it can be seen from here. The selection stays.
    void uncover(Slot node);

    /// One undo step, named `what`. An empty patch is none. Undoing it comes back to where it was made.
    void edit(const QString& what, Patch patch);
    /// Likewise, for a patch to the whole model that may reach anywhere in it. The groups are found anew.
    void restructure(const QString& what, Patch patch);
    /// The edits between these calls make one undo step. Each must assign the same things as the first.
    void beginDrag();
    void endDrag() { drag_ = 0; }
    /// Ends the drag as if it had never begun.
    void cancelDrag();
    /// Likewise for the edits that a function makes, whatever it selects meanwhile.
    void editTogether(const std::function<void()>& edits);
    bool isDragging() const { return drag_ != 0; }

    /// The problems that a patch would leave on a node.
    std::vector<Problem> tryOut(const Patch& patch, const std::string& id);

    /// Nodes and stand-ins, as they were selected.
    const std::set<Slot>& selectedBoxes() const { return boxes_; }
    /// The nodes, with those of each selected group.
    const std::set<Slot>& selection() const { return holdsStandIn_ ? selection_ : boxes_; }
    /// The selected node or stand-in if there is exactly one, else `noSlot`.
    Slot currentBox() const { return boxes_.size() == 1 ? *boxes_.begin() : noSlot; }
    /// Likewise, but only if it is a node.
    Slot current() const { return holdsStandIn_ ? noSlot : currentBox(); }
    /// Which of the current box's outputs is being looked at, and the value that it gives.
    int currentPort() const;
    Source viewed() const { return shown_.valueOf(currentBox(), currentPort()); }
    void select(std::set<Slot> boxes, int port = 0);

Q_SIGNALS:
    /// Another model is about to take this one's place.
    void opening();
    /// Another model or block has taken the graph's place, and no slot means what it did.
    void replaced();
    /// The same graph is seen from another group, or has been grouped anew.
    void navigated();
    /// `affected` has every slot whose node or facts may differ, but not those that only moved.
    void changed(const sw::Changes& changes, const std::vector<sw::Slot>& affected);
    void selectionChanged();
    void fileChanged();

private:
    class PatchCommand;

    void replace(LaidOutGraph laidOut);
    void setFile(const std::filesystem::path& path);
    Level& level() { return block_ ? inner_ : main_; }
    void enter(Location location, std::optional<std::string> block);
    /// Lays out what is new to the view, outside the history.
    void showGroup();
    void project();
    /// Returns the inverse.
    Patch apply(const Patch& patch, bool regroups = false);
    /// Returns the slots that inference revisited.
    std::vector<Slot> infer(const Changes& changes);
    /// Gives the model the block as it is now.
    void storeBlock();
    /// Drops what is no longer there, and returns whether the selection changed.
    bool resolveSelection();
    PatchCommand& commandAt(int index);

    Level main_;
    /// A working copy of the block that has been entered.
    Level inner_;
    std::optional<std::string> block_;
    Location location_;
    Projection shown_{main_.graph, main_.inference, main_.outline};
    QUndoStack history_;
    std::filesystem::path path_;
    std::filesystem::path folder_;
    QString title_;
    std::set<Slot> boxes_;
    std::set<Slot> selection_;
    bool holdsStandIn_ = false;
    int port_ = 0;
    int drag_ = 0;
    int together_ = 0;
    int dragCount_ = 0;
};

}  // namespace sw::editor
