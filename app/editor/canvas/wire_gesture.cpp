#include <QPainter>

#include "app/editor/canvas/canvas.h"
#include "app/editor/canvas/scene_painter.h"
#include "app/pictures/qt_text.h"

namespace sw::editor {
namespace {

/// Trying a wire costs an inference, so in a larger graph only the port under the pointer is tried.
constexpr int mostNodesToTryAhead = 300;

class WireGesture : public Gesture {
public:
    WireGesture(Canvas& canvas, QPointF start, Hit port)
        : canvas_(canvas), document_(canvas.document()), start_(start), fixed_(port) {
        if (port.part != Hit::Part::Input || port.port >= std::ssize(document_.shown().inputsOf(port.slot))) return;
        const Source value = document_.shown().inputsOf(port.slot)[port.port];
        const Source source = document_.shown().isRow(value.slot) ? value : document_.shown().originOf(value);
        if (source.slot == noSlot) return;
        liftedValue_ = value;
        lifted_ = port;
        fixed_ = {Hit::Part::Output, source.slot, source.port};
    }

    void move(QPointF point) override {
        if (!dragging_ && !isDrag(start_, point)) return;
        if (!std::exchange(dragging_, true) && document_.graph().nodeCount() <= mostNodesToTryAhead) tryVisiblePorts();
        pointer_ = canvas_.camera().toScene(point);
        const Hit hit = canvas_.scene().hitAt(pointer_, 14 / std::min(canvas_.camera().zoom, 1.0));
        overCanvas_ = hit.part == Hit::Part::Nothing;
        target_ = overCanvas_ || (hit.slot == fixed_.slot && hit != lifted_) ? Hit() : portFor(hit);
        if (target_.slot != noSlot) tryPort(target_);
        const std::string misfit = target_.slot == noSlot ? "" : misfits_.at({target_.slot, target_.port});
        canvas_.showHint(toQString(misfit));
    }

    void finish() override {
        if (!dragging_) {
            const Hit clicked = lifted_.slot == noSlot ? fixed_ : lifted_;
            document_.select({clicked.slot}, clicked.part == Hit::Part::Output ? clicked.port : 0);
        } else if (target_.slot != noSlot) {
            document_.edit("Connect", patchFor(target_));
        } else if (overCanvas_ && lifted_.slot != noSlot) {
            document_.edit("Disconnect", plugPatch(document_.graph(), {}, inputsOf(lifted_)));
        } else if (overCanvas_) {
            Q_EMIT canvas_.searchRequested(seeksInput() ? Placement{.at = pointer_, .source = wireOf(fixed_)}
                                                        : Placement{.at = pointer_, .targets = inputsOf(fixed_)});
        }
    }

    void paint(QPainter& painter) const override {
        if (!dragging_) return;
        const QPointF loose = target_.slot == noSlot ? pointer_ : centreOf(target_);
        const Hit source = seeksInput() ? fixed_ : target_;
        const QPointF end = seeksInput() ? loose : centreOf(fixed_);
        const WireFigure wire = source.slot == noSlot
                                    ? WireFigure{loose, loose.x(), end}
                                    : WireFigure::leaving(canvas_.scene().figure(source.slot), source.port, end);
        const bool refused = target_.slot != noSlot && !misfits_.at({target_.slot, target_.port}).empty();
        paintWire(painter, canvas_.theme(), wire, refused ? WireState::Faulty : WireState::Selected, Detail::Full);
        if (source.slot != noSlot) paintTag(painter, canvas_.theme(), canvas_.scene().figure(source.slot), source.port);
        for (const auto& [port, misfit] : misfits_) {
            const Hit hit{soughtPart(), port.first, port.second};
            paintFitMark(painter, canvas_.theme(), centreOf(hit), hit == target_ ? 9 : 7, misfit.empty());
        }
    }

    Hit heldWire() const override { return dragging_ ? lifted_ : Hit(); }

private:
    bool seeksInput() const { return fixed_.part == Hit::Part::Output; }
    Hit::Part soughtPart() const { return seeksInput() ? Hit::Part::Input : Hit::Part::Output; }
    std::vector<InputPort> inputsOf(Hit port) const { return portsBehind(document_.shown(), port.slot, port.port); }

    /// A wire that is picked up keeps any pair that is folded into it.
    Source valueOf(Hit port) const {
        return port == fixed_ && lifted_.slot != noSlot ? liftedValue_
                                                        : document_.shown().valueOf(port.slot, port.port);
    }

    Wire wireOf(Hit port) const { return {document_.graph().idOf(valueOf(port).slot), valueOf(port).port}; }

    QPointF centreOf(Hit port) const {
        const NodeFigure& figure = canvas_.scene().figure(port.slot);
        return port.part == Hit::Part::Input ? figure.inputAt(port.port) : figure.outputAt(port.port);
    }

    int soughtPortCount(Slot slot) const {
        const NodeFigure& figure = canvas_.scene().figure(slot);
        return static_cast<int>(seeksInput() ? figure.inputs.size() : figure.outputs.size());
    }

    /// Anywhere else on a node stands for its first free port.
    Hit portFor(Hit hit) const {
        if (hit.part == soughtPart()) return hit;
        if (canvas_.scene().figure(hit.slot).folded && seeksInput()) {
            const Slot reader = canvas_.scene().hitAt(pointer_, 0).slot;
            const std::vector<Source>& sources = document_.graph().sources(reader);
            return {soughtPart(), reader,
                    static_cast<int>(std::ranges::find(sources, hit.slot, &Source::slot) - sources.begin())};
        }
        if (soughtPortCount(hit.slot) == 0) return {};
        const auto& inputs = canvas_.scene().figure(hit.slot).inputs;
        const auto vacant = std::ranges::find(inputs, false, &NodeFigure::Input::wired);
        const bool found = seeksInput() && vacant != inputs.end();
        return {soughtPart(), hit.slot, found ? static_cast<int>(vacant - inputs.begin()) : 0};
    }

    Patch patchFor(Hit port) const {
        if (!seeksInput()) return plugPatch(document_.graph(), wireOf(port), inputsOf(fixed_));
        const auto from = lifted_.slot == noSlot ? std::vector<InputPort>() : inputsOf(lifted_);
        return plugPatch(document_.graph(), wireOf(fixed_), inputsOf(port), from);
    }

    void tryPort(Hit port) {
        const auto [entry, isNew] = misfits_.try_emplace({port.slot, port.port});
        if (!isNew) return;
        const Hit input = seeksInput() ? port : fixed_;
        const Hit output = seeksInput() ? fixed_ : port;
        for (const InputPort& target : inputsOf(input)) {
            const bool closesCycle =
                dependsOn(document_.graph(), valueOf(output).slot, document_.graph().slotOf(target.node));
            entry->second =
                closesCycle ? "This wire would close a cycle." : misfitOf(document_, patchFor(port), target);
            if (!entry->second.empty()) return;
        }
    }

    void tryVisiblePorts() {
        for (const Slot slot : canvas_.scene().nodesIn(canvas_.camera().view(canvas_.size())))
            for (int port = 0; slot != fixed_.slot && port < soughtPortCount(slot); ++port)
                tryPort({soughtPart(), slot, port});
    }

    Canvas& canvas_;
    Document& document_;
    QPointF start_;
    QPointF pointer_;
    /// The end that stays, the input that the wire was pulled out of, and the port that it would go to.
    Hit fixed_;
    Hit lifted_;
    Hit target_;
    Source liftedValue_;
    bool dragging_ = false;
    bool overCanvas_ = false;
    /// For each port tried, why the wire would not fit it; empty if it would.
    std::map<std::pair<Slot, int>, std::string> misfits_;
};

}  // namespace

std::unique_ptr<Gesture> wireGesture(Canvas& canvas, QPointF start, Hit port) {
    return std::make_unique<WireGesture>(canvas, start, port);
}

}  // namespace sw::editor
