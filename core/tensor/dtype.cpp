#include "core/tensor/dtype.h"

#include <algorithm>

namespace sw {

static_assert(std::ranges::is_sorted(allDTypes) && static_cast<size_t>(allDTypes.back()) + 1 == allDTypes.size());

std::optional<DType> parseDType(std::string_view name) {
    const auto* found = std::ranges::find(dtypeTable, name, &DTypeTraits::name);
    return found == dtypeTable.end() ? std::nullopt : std::optional(found->dtype);
}

}  // namespace sw
