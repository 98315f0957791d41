#include "compute/session/result_cache.h"

#include <fmt/format.h>

#include "compute/session/stand_ins.h"
#include "core/graph/edits.h"
#include "core/graph/topology.h"
#include "core/ops/checked_node.h"

namespace sw {
namespace {

/// So that countless tiny values count against the budget too.
constexpr int64_t bytesPerEntry = 256;

/// A node's key stands for its first output, and the keys after it for the others.
uint64_t keyOf(const std::vector<uint64_t>& keys, Source source) {
    return source.slot == noSlot ? 0 : keys[source.slot] + source.port;
}

/// What an input's free sizes may be bound by.
std::string bindingsOf(const Request& request) {
    std::string text = request.sampleMissing ? "sampled" : "";
    for (const auto& [id, tensor] : request.feeds) text += quote(id) + toString(tensor.dims());
    for (const auto& [name, size] : request.trialSizes) text += quote(name) + std::to_string(size);
    return text;
}

}  // namespace

uint64_t ResultCache::serialOf(const Tensor& tensor) {
    // An address alone could be that of a new tensor, where an old one was freed.
    Identity& identity = identities_[tensor.bytes()];
    if (identity.storage.expired()) identity = {tensor.storage(), ++lastSerial_};
    return identity.serial;
}

std::vector<ResultCache::Key> ResultCache::keysOf(const Graph& graph, const std::vector<Slot>& order,
                                                  const Request& request) {
    std::erase_if(identities_, [](const auto& entry) { return entry.second.storage.expired(); });
    const std::string bindings = bindingsOf(request);
    std::vector<Key> keys(graph.slotCount());
    for (Slot slot : order) {
        const Node& node = *graph.node(slot);
        std::string recipe = node.op + toJson(node.attrs);
        for (const Source& source : graph.sources(slot)) recipe += fmt::format(" {:x}", keyOf(keys, source));
        if (node.attachment && node.attachment->tensor)
            recipe += fmt::format(" data {}", serialOf(*node.attachment->tensor));
        if (const auto feed = request.feeds.find(node.id); feed != request.feeds.end())
            recipe += fmt::format(" feed {}", serialOf(feed->second));
        if (findOperator(node.op) == findOperator("input")) recipe += bindings;
        keys[slot] = std::hash<std::string>()(recipe);
    }
    return keys;
}

const Tensor* ResultCache::find(Key key) {
    const auto found = byKey_.find(key);
    if (found == byKey_.end()) return nullptr;
    entries_.splice(entries_.begin(), entries_, found->second);
    return &found->second->tensor;
}

void ResultCache::store(Key key, const Tensor& tensor) {
    if (find(key) || tensor.byteCount() + bytesPerEntry > budget_) return;
    entries_.push_front({key, tensor});
    byKey_[key] = entries_.begin();
    held_ += tensor.byteCount() + bytesPerEntry;
    setBudget(budget_);
}

void ResultCache::setBudget(int64_t bytes) {
    budget_ = bytes;
    for (; held_ > budget_ && !entries_.empty(); entries_.pop_back()) {
        held_ -= entries_.back().tensor.byteCount() + bytesPerEntry;
        byKey_.erase(entries_.back().key);
    }
}

Results ResultCache::run(Session& session, const Graph& graph, const Request& request, const std::stop_token& stop) {
    std::vector<Slot> roots;
    for (const Wire& wire : request.observed) roots.push_back(graph.slotOf(wire.node));
    const std::vector<Key> keys = keysOf(graph, topologyOf(graph, roots).order, request);

    // The part of the graph that must run. Its wires from remembered values come from stand-ins.
    Patch part;
    Request rest = request;
    rest.observed.clear();
    std::vector<Key> restKeys;
    std::vector<Slot> pending;
    std::vector<bool> taken(graph.slotCount());
    const auto take = [&](Slot slot) {
        if (graph.node(slot) && !taken[slot]) pending.push_back(slot);
        if (graph.node(slot)) taken[slot] = true;
    };
    const auto observe = [&](Source source) {
        rest.observed.push_back({graph.idOf(source.slot), source.port});
        restKeys.push_back(keyOf(keys, source));
        take(source.slot);
    };
    Results results;
    for (size_t k = 0; k < roots.size(); ++k) {
        const Source source{roots[k], request.observed[k].port};
        const Tensor* known = graph.node(source.slot) ? find(keyOf(keys, source)) : nullptr;
        results.tensors.push_back(known ? std::optional(*known) : std::nullopt);
        if (!known && graph.node(source.slot)) observe(source);
    }
    const std::vector<bool> isObserved = taken;
    for (const auto& feed : request.feeds) take(graph.slotOf(feed.first));

    lastComputed_ = 0;
    while (!pending.empty()) {
        const Slot slot = pending.back();
        pending.pop_back();
        Node node = *graph.node(slot);
        lastComputed_ += node.inputs.empty() ? 0 : 1;
        for (size_t port = 0; port < node.inputs.size(); ++port) {
            const Source source = graph.sources(slot)[port];
            if (!graph.node(source.slot)) continue;
            const bool holdsItsData =
                graph.node(source.slot)->attachment || request.feeds.contains(graph.idOf(source.slot));
            if (const Tensor* known = holdsItsData ? nullptr : find(keyOf(keys, source))) {
                node.inputs[port] = {freshId(graph, nameOf(node.inputs[port]) + " ")};
                rest.feeds[node.inputs[port].node] = *known;
                part.put(standInFor(node.inputs[port].node, *known));
            } else if (isObserved[slot] && !isObserved[source.slot] && !holdsItsData) {
                observe(source);  // What is looked at is likely to be edited next.
            } else {
                take(source.slot);
            }
        }
        part.put(std::move(node));
    }
    if (rest.observed.empty()) return results;

    Graph remaining;
    remaining.apply(part);
    Results computed = session.run(remaining, rest, stop);
    for (size_t k = 0, next = 0; k < roots.size(); ++k) {
        if (!results.tensors[k] && graph.node(roots[k])) results.tensors[k] = computed.tensors[next++];
    }
    for (size_t k = restKeys.size(); k-- > 0;) {
        if (computed.tensors[k]) store(restKeys[k], *computed.tensors[k]);
    }
    results.failures = std::move(computed.failures);
    results.fallbacks = std::move(computed.fallbacks);
    return results;
}

}  // namespace sw
