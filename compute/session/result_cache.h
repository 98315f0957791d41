#pragma once

#include <list>
#include <unordered_map>

#include "compute/session/session.h"

namespace sw {

/// Remembers values by what they depend on, so that after an edit only what follows it is computed again, and after
/// an undo nothing. It serves one session. Tensors that it is given must not be written to afterwards.
class ResultCache {
public:
    explicit ResultCache(int64_t budgetBytes) : budget_(budgetBytes) {}

    /// As `session.run`. Fallbacks are reported only for what had to be computed.
    Results run(Session& session, const Graph& graph, const Request& request, const std::stop_token& stop = {});

    /// The values used longest ago make room.
    void setBudget(int64_t bytes);
    int64_t heldBytes() const { return held_; }
    /// How many nodes the last run computed, inputs and constants aside.
    int lastComputedCount() const { return lastComputed_; }

private:
    using Key = uint64_t;
    struct Entry {
        Key key;
        Tensor tensor;
    };
    struct Identity {
        std::weak_ptr<const void> storage;
        uint64_t serial = 0;
    };

    /// By slot.
    std::vector<Key> keysOf(const Graph& graph, const std::vector<Slot>& order, const Request& request);
    uint64_t serialOf(const std::shared_ptr<const void>& storage);
    const Tensor* find(Key key);
    void store(Key key, const Tensor& tensor);

    int64_t budget_;
    int64_t held_ = 0;
    int lastComputed_ = 0;
    /// The most recently used first.
    std::list<Entry> entries_;
    std::unordered_map<Key, std::list<Entry>::iterator> byKey_;
    std::unordered_map<const void*, Identity> identities_;
    uint64_t lastSerial_ = 0;
};

}  // namespace sw
