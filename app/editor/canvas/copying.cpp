#include "app/editor/canvas/copying.h"

#include "app/editor/canvas/framing.h"
#include "app/editor/document/clipboard.h"

namespace sw::editor {
namespace {

Excerpt selectedExcerpt(const Canvas& canvas) {
    const Scene& scene = canvas.scene();
    const std::set<Slot>& selection = canvas.document().selectedBoxes();
    Excerpt excerpt{{selection.begin(), selection.end()}};
    std::vector<Frame> whole;
    if (const std::optional<Frame> selected = canvas.selectedFrame()) {
        excerpt.nodes = nodesHeldBy(scene, *selected);
        whole = {*selected};
    }
    for (const Frame& frame : scene.frames()) {
        const std::vector<Slot> held = nodesHeldBy(scene, frame);
        if (!held.empty() && std::ranges::all_of(held, [&](Slot slot) { return selection.contains(slot); }))
            whole.push_back(frame);
    }
    for (const Frame& other : scene.frames())
        if (std::ranges::any_of(whole, [&](const Frame& frame) { return goesWith(other, frame); }))
            excerpt.frames.push_back(other);
    return excerpt;
}

}  // namespace

void copySelected(Canvas& canvas) {
    putOnClipboard(copyOf(canvas.document(), selectedExcerpt(canvas)));
}

void cutSelected(Canvas& canvas) {
    Document& document = canvas.document();
    const Excerpt excerpt = selectedExcerpt(canvas);
    putOnClipboard(copyOf(document, excerpt));
    document.select({excerpt.nodes.begin(), excerpt.nodes.end()});
    removeSelection(document, "Cut", removeFrames(document.graph(), excerpt.frames));
}

void duplicateSelected(Canvas& canvas) {
    Document& document = canvas.document();
    const Excerpt excerpt = selectedExcerpt(canvas);
    // A node's bounds begin at its ports.
    QRectF bounds = canvas.scene().boundsOf(excerpt.nodes);
    if (!excerpt.nodes.empty()) bounds.adjust(8, 0, 0, 0);
    for (const Frame& frame : excerpt.frames) bounds |= frame.box;
    const QPointF corner = canvas.scene().freeCorner(bounds.translated(0, bounds.height() + 20));
    paste(document, copyOf(document, excerpt), {corner.x(), corner.y()}, "Duplicate");
    if (!document.selection().empty()) canvas.reveal(*document.selection().begin());
}

}  // namespace sw::editor
