#pragma once

#include <algorithm>
#include <list>
#include <memory>
#include <string>
#include "core/tensor/shape.h"

namespace sw {

/// The plans for the last few sizes that were met. Each holds memory, so older ones are dropped.
template <typename Plan>
class RecentPlans {
public:
    /// Null, for the caller to fill, if there is none.
    std::unique_ptr<Plan>& operator[](const std::string& sizes) {
        const auto found = std::ranges::find(entries_, sizes, &Entry::first);
        if (found != entries_.end()) {
            entries_.splice(entries_.begin(), entries_, found);
        } else {
            if (entries_.size() == mostKept) entries_.pop_back();
            entries_.emplace_front(sizes, nullptr);
        }
        return entries_.front().second;
    }

private:
    using Entry = std::pair<std::string, std::unique_ptr<Plan>>;
    static constexpr size_t mostKept = 4;

    std::list<Entry> entries_;
};

/// Text that differs between any two types that need different plans.
std::string planKeyOf(const TensorType& type);

}  // namespace sw
