#include "core/graph/topology.h"

#include <algorithm>
#include <climits>

namespace sw {
namespace {

/// Tarjan's strongly connected components, with a stack of its own because graphs are deeper than the call stack.
/// Walking against the wires, it finishes each component after those that it reads.
class ComponentSearch {
public:
    explicit ComponentSearch(const Graph& graph) : graph_(graph), low_(graph.slotCount(), unseen) {
        result_.onCycle.resize(graph.slotCount());
    }

    void visit(Slot root) {
        if (!graph_.node(root) || low_[root] != unseen) return;
        enter(root);
        while (!path_.empty()) {
            Frame& frame = path_.back();
            const auto& sources = graph_.sources(frame.slot);
            if (frame.nextInput == sources.size()) {
                leave();
                continue;
            }
            const Slot source = sources[frame.nextInput].slot;
            if (graph_.node(source) && low_[source] == unseen) {
                enter(source);
                continue;
            }
            if (graph_.node(source)) low_[frame.slot] = std::min(low_[frame.slot], low_[source]);
            if (source == frame.slot) result_.onCycle[source] = true;
            ++frame.nextInput;
        }
    }

    Topology take() { return std::move(result_); }

private:
    static constexpr int unseen = -1;
    static constexpr int finished = INT_MAX;

    struct Frame {
        Slot slot;
        int depth;
        size_t nextInput = 0;
    };

    void enter(Slot slot) {
        low_[slot] = static_cast<int>(open_.size());
        path_.push_back({slot, low_[slot]});
        open_.push_back(slot);
    }

    void leave() {
        const Frame frame = path_.back();
        path_.pop_back();
        if (low_[frame.slot] != frame.depth) return;
        const bool isCycle = open_.back() != frame.slot;
        while (std::ssize(open_) > frame.depth) {
            const Slot member = open_.back();
            open_.pop_back();
            low_[member] = finished;
            if (isCycle) result_.onCycle[member] = true;
            result_.order.push_back(member);
        }
    }

    const Graph& graph_;
    std::vector<int> low_;
    std::vector<Slot> open_;
    std::vector<Frame> path_;
    Topology result_;
};

}  // namespace

Topology topologyOf(const Graph& graph) {
    return topologyOf(graph, graph.nodeSlots());
}

Topology topologyOf(const Graph& graph, const std::vector<Slot>& roots) {
    ComponentSearch search(graph);
    for (Slot root : roots) search.visit(root);
    return search.take();
}

std::vector<bool> downstreamOf(const Graph& graph, Slot root) {
    std::vector<bool> reached(graph.slotCount());
    for (std::vector<Slot> pending{root}; !pending.empty();) {
        const Slot slot = pending.back();
        pending.pop_back();
        if (reached[slot]) continue;
        reached[slot] = true;
        pending.insert(pending.end(), graph.consumers(slot).begin(), graph.consumers(slot).end());
    }
    return reached;
}

bool dependsOn(const Graph& graph, Slot node, Slot ancestor) {
    return downstreamOf(graph, ancestor)[node];
}

}  // namespace sw
