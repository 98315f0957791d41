#include <fmt/core.h>

#include <algorithm>

#include "core/rewrite/simplify/rules.h"

namespace sw::simplify {
namespace {

std::string meaningKeyOf(const Visit& visit) {
    std::vector<Source> operands = visit.meaning.operands;
    if (visit.meaning.isCommutative() && operands[1].slot < operands[0].slot) std::swap(operands[0], operands[1]);
    std::string key = visit.meaning.key();
    for (const Source operand : operands) key += fmt::format(" {}:{}", operand.slot, operand.port);
    return key;
}

/// With an earlier node that is still there, or else makes this the one for the key.
bool mergeByKey(const Visit& visit, std::unordered_map<std::string, Slot>& table, const std::string& key) {
    Slot& first = table.try_emplace(key, visit.slot).first->second;
    if (!visit.rewriter.graph().node(first) || visit.rewriter.graph().consumers(first).empty()) first = visit.slot;
    if (first == visit.slot) return false;
    std::vector<Wire> values;
    for (int port = 0; port < visit.rewriter.at(first).checked().outputCount; ++port)
        values.push_back(visit.rewriter.wireOf({first, port}));
    visit.rewriter.bypass(visit.slot, values);
    return true;
}

}  // namespace

bool Twins::merge(const Visit& visit) {
    const NodeAt at = visit.rewriter.at(visit.slot);
    if (at.checked().is(Role::Constant)) return mergeConstant(visit);
    // Each use of a block has weights of its own, each dropout its own mask, and an opaque node may be random.
    if (usesBlocks(visit.meaning.op->role) || visit.is("dropout")) return false;
    return mergeSizes(visit) || mergeByKey(visit, byMeaning_, meaningKeyOf(visit));
}

/// However they were computed.
bool Twins::mergeSizes(const Visit& visit) {
    const Fact result = visit.result();
    if (!result.elements || visit.rewriter.at(visit.slot).checked().outputCount != 1 ||
        std::ranges::any_of(*result.elements, &Size::isUnknown))
        return false;
    std::string key = toString(static_cast<const TensorType&>(result));
    for (const Size& size : *result.elements) key += size.name() ? quote(*size.name()) : "(" + toString(size) + ")";
    return mergeByKey(visit, bySizes_, key);
}

bool Twins::mergeConstant(const Visit& visit) {
    const Tensor data = *visit.rewriter.constant({visit.slot});
    const uint64_t hash = sampleHashOf(data);
    for (auto [each, end] = constants_.equal_range(hash); each != end;) {
        if (each->second == visit.slot) return false;
        const std::optional<Tensor> other = visit.rewriter.constant({each->second});
        if (other == data && visit.passOn({each->second})) return true;
        each = other ? std::next(each) : constants_.erase(each);
    }
    constants_.emplace(hash, visit.slot);
    return false;
}

}  // namespace sw::simplify
