#include "compute/session/result_cache.h"

#include <fmt/format.h>

#include <algorithm>
#include "compute/plan/lower_graph.h"
#include "compute/session/placeholders.h"
#include "core/graph/edits.h"
#include "core/graph/topology.h"
#include "core/io/hash.h"
#include "core/ops/checked_node.h"
#include "core/ops/expression.h"
#include "core/ops/layer.h"

namespace sw {
namespace {

/// So that countless tiny values count against the budget too.
constexpr int64_t bytesPerEntry = 256;

/// A node's key stands for its first output, and the keys after it for the others.
uint64_t keyOf(const std::vector<uint64_t>& keys, Source source) {
    return source.slot == noSlot ? 0 : keys[source.slot] + source.port;
}

/// A value inside a block depends on what the node that holds it does.
uint64_t keyOf(const std::vector<uint64_t>& keys, const Graph& graph, const Wire& value) {
    const Slot holder = plan::holderOf(graph, value.node);
    return graph.idOf(holder) == value.node
               ? keyOf(keys, {holder, value.port})
               : hashOf(value.node.substr(graph.idOf(holder).size()), keys[holder]) + value.port;
}

/// What an input's free sizes may be bound by.
std::string bindingsOf(const Request& request) {
    std::string text = request.sampleMissing ? "sampled" : "";
    for (const auto& [id, tensor] : request.feeds) text += quote(id) + toString(tensor.dims());
    for (const auto& [name, size] : request.trialSizes) text += quote(name) + std::to_string(size);
    return text;
}

/// The part of a graph that must run. Its wires from remembered values come from placeholders.
class Remainder {
public:
    using Recall = std::function<const Tensor*(Source)>;

    Remainder(const Graph& whole, const Request& original, const std::vector<Wire>& wanted, const Recall& recall)
        : graph(Snapshot{{}, whole.params(), whole.blocks(), whole.weights()}),
          request(original),
          whole_(whole),
          original_(original),
          recall_(recall),
          taken_(whole.slotCount()) {
        request.observed.clear();
        for (const Wire& value : wanted) observe(value);
        const std::vector<bool> isWanted = taken_;
        for (const auto& feed : original.feeds) take(whole.slotOf(feed.first));
        while (!pending_.empty()) {
            const Slot slot = pending_.back();
            pending_.pop_back();
            Node node = *whole.node(slot);
            computedCount += node.inputs.empty() ? 0 : 1;
            for (size_t port = 0; port < node.inputs.size(); ++port) {
                const Source source = whole.sources(slot)[port];
                if (whole.node(source.slot))
                    supply(node.inputs[port], source, isWanted[slot] && !isWanted[source.slot]);
            }
            graph.apply(Patch().put(std::move(node)));
        }
    }

    Graph graph;
    /// It observes what is wanted, and then what that reads, which is where the next edit is likely to start from.
    Request request;
    int computedCount = 0;

private:
    void take(Slot slot) {
        if (!whole_.node(slot) || taken_[slot]) return;
        taken_[slot] = true;
        pending_.push_back(slot);
    }

    void observe(const Wire& value) {
        request.observed.push_back(value);
        take(plan::holderOf(whole_, value.node));
    }

    void supply(Wire& wire, Source source, bool worthKeeping) {
        const bool holdsItsData = whole_.node(source.slot)->attachment || original_.feeds.contains(wire.node);
        if (const Tensor* known = holdsItsData ? nullptr : recall_(source); known && !known->items()) {
            wire = {freshId(whole_, nameOf(wire) + " ")};
            request.feeds[wire.node] = *known;
            graph.apply(Patch().put(placeholderFor(wire.node, *known)));
        } else if (worthKeeping && !holdsItsData) {
            observe(wire);
        } else {
            take(source.slot);
        }
    }

    const Graph& whole_;
    const Request& original_;
    const Recall& recall_;
    std::vector<bool> taken_;
    std::vector<Slot> pending_;
};

}  // namespace

uint64_t ResultCache::serialOf(const std::shared_ptr<const void>& storage) {
    // An address alone could be that of a new tensor, where an old one was freed.
    Identity& identity = identities_[storage.get()];
    if (identity.storage.expired()) identity = {storage, ++lastSerial_};
    return identity.serial;
}

std::vector<ResultCache::Key> ResultCache::keysOf(const Graph& graph, const std::vector<Slot>& order,
                                                  const Request& request) {
    std::erase_if(identities_, [](const auto& entry) { return entry.second.storage.expired(); });
    const std::string bindings = bindingsOf(request);
    uint64_t blocks = 0;
    for (const auto& [name, block] : graph.blocks()) blocks = hashOf(name, blocks) + serialOf(block);
    std::vector<Key> keys(graph.slotCount());
    for (Slot slot : order) {
        const Node& node = *graph.node(slot);
        std::string recipe = node.op + toJson(node.attrs);
        if (mentionsParam(recipe, graph.params())) recipe += toJson(graph.params());
        if (usesBlocks(roleOf(node))) recipe += fmt::format(" blocks {:x}", blocks);
        if (usesBlocks(roleOf(node)) || ownsWeights(node))
            recipe += fmt::format(" weights {} {} {}", quote(node.id), toJson(node.extras[weightsNameKey]),
                                  graph.weights() ? serialOf(graph.weights()) : 0);
        for (const Source& source : graph.sources(slot)) recipe += fmt::format(" {:x}", keyOf(keys, source));
        if (node.attachment && node.attachment->tensor)
            recipe += fmt::format(" data {}", serialOf(node.attachment->tensor->storage().lock()));
        if (const auto feed = request.feeds.find(node.id); feed != request.feeds.end())
            recipe += fmt::format(" feed {}", serialOf(feed->second.storage().lock()));
        if (roleOf(node) == Role::Input) recipe += bindings;
        // A size without a name has a trial value under the input's id.
        if (std::ranges::any_of(listOf(node.attrs["shape"]), &Value::isNull)) recipe += node.id;
        keys[slot] = hashOf(recipe);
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
    for (const Wire& wire : request.observed) roots.push_back(plan::holderOf(graph, wire.node));
    const std::vector<Key> keys = keysOf(graph, topologyOf(graph, roots).order, request);

    const Remainder::Recall recall = [&](Source source) { return find(keyOf(keys, source)); };

    Results results;
    std::vector<Wire> wanted;
    for (size_t k = 0; k < roots.size(); ++k) {
        const Tensor* known = graph.node(roots[k]) ? find(keyOf(keys, graph, request.observed[k])) : nullptr;
        results.tensors.push_back(known ? std::optional(*known) : std::nullopt);
        if (!known && graph.node(roots[k])) wanted.push_back(request.observed[k]);
    }
    const Remainder rest(graph, request, wanted, recall);
    lastComputed_ = rest.computedCount;
    if (wanted.empty()) return results;

    Results computed = session.run(rest.graph, rest.request, stop);
    for (size_t k = 0, next = 0; k < roots.size(); ++k) {
        if (!results.tensors[k] && graph.node(roots[k])) results.tensors[k] = computed.tensors[next++];
    }
    for (size_t k = rest.request.observed.size(); k-- > 0;) {
        if (computed.tensors[k]) store(keyOf(keys, graph, rest.request.observed[k]), *computed.tensors[k]);
    }
    results.failures = std::move(computed.failures);
    results.fallbacks = std::move(computed.fallbacks);
    results.warnings = std::move(computed.warnings);
    return results;
}

}  // namespace sw
