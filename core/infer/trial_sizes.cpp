#include "core/infer/trial_sizes.h"

#include <set>

#include <algorithm>
#include "core/infer/place.h"

namespace sw {
namespace {

std::map<std::string, Size> asSizes(const TrialSizes& sizes) {
    return {sizes.begin(), sizes.end()};
}

/// The value of one name at which the two sizes are equal, if they differ by a multiple of it and a number.
std::optional<int64_t> solve(const Relation& relation, const std::string& name, TrialSizes sizes) {
    const auto gapAt = [&](int64_t value) {
        sizes[name] = value;
        return (relation.first - relation.second).substituted(asSizes(sizes));
    };
    const int64_t usual = sizes.at(name);
    if (gapAt(usual) == 0) return usual;
    const Size start = gapAt(0);
    const Size slope = gapAt(1) - start;
    if (!start.isNumber() || !slope.isNumber() || slope == 0 || gapAt(usual) != start + slope * usual)
        return std::nullopt;
    const int64_t value = (start * -1).number() / slope.number();
    return value >= 0 && gapAt(value) == 0 ? std::optional(value) : std::nullopt;
}

void makeAgree(TrialSizes& sizes, const std::vector<Relation>& relations, const TrialSizes& fixed) {
    std::set<std::string> settled;
    for (const auto& entry : fixed) settled.insert(entry.first);
    for (const Relation& relation : relations) {
        std::vector<std::string> names = (relation.first - relation.second).names();
        // In "total = past + 1", it is the name that stands alone that follows from the other.
        std::ranges::stable_partition(names, [&](const std::string& name) {
            return relation.first.name() == name || relation.second.name() == name;
        });
        for (const std::string& name : names) {
            const auto value =
                sizes.contains(name) && !settled.contains(name) ? solve(relation, name, sizes) : std::nullopt;
            if (!value) continue;
            sizes[name] = *value;
            settled.insert(names.begin(), names.end());
            break;
        }
    }
}

}  // namespace

TrialSizes usualTrialSizes(const Graph& model, const Inference& inference) {
    TrialSizes usual;
    for (const Slot slot : model.nodeSlots()) {
        const Fact* input = inference.checked(slot).is(Role::Input) ? inference.fact({slot}) : nullptr;
        for (size_t axis = 0; input && axis < input->shape.size(); ++axis)
            if (const auto name = input->shape[axis].name()) usual.try_emplace(*name, usualTrialSize(axis));
    }
    return usual;
}

TrialSizes chooseTrialSizes(const Graph& model, const Inference& inference, const TrialSizes& fixed) {
    const TrialSizes usual = usualTrialSizes(model, inference);
    if (usual.empty()) return {};
    std::vector<Relation> relations;
    forEachNode(model, inference, NodeOrder::File, [&](const Place&, const NodeAt& at) {
        std::ranges::copy(at.inference.relations(at.slot), std::back_inserter(relations));
    });
    const auto scaledBy = [&](int64_t factor, const std::string& batch = "") {
        TrialSizes sizes;
        for (const auto& [name, size] : usual)
            sizes[name] = fixed.contains(name) ? fixed.at(name) : size == 1 || name == batch ? 1 : size * factor;
        try {
            makeAgree(sizes, relations, fixed);
        } catch (const SizeOverflow&) {
            sizes.insert(fixed.begin(), fixed.end());  // The run will say which node is too large.
        }
        return sizes;
    };
    TrialSizes first = scaledBy(1);
    if (scaledBy(2) == first) return first;
    constexpr int64_t largestFactor = 32;
    // A recurrent state has its batch on the second axis, so each of a few names is also tried as one.
    constexpr size_t mostBatches = 4;
    std::vector<std::string> batches{""};
    for (const auto& [name, size] : usual)
        if (size != 1 && !fixed.contains(name) && batches.size() < mostBatches) batches.push_back(name);
    for (const std::string& batch : batches) {
        for (int64_t factor = 1; factor <= largestFactor; factor *= 2) {
            Scope scope = inference.scope();
            scope.sizes = asSizes(scaledBy(factor, batch));
            if (Inference(model, std::move(scope)).errorCount() <= inference.errorCount())
                return scaledBy(factor, batch);
        }
    }
    return first;
}

TrialSizes withSizesOf(const std::map<std::string, Tensor>& feeds, const Graph& model, const Inference& inference,
                       TrialSizes fixed) {
    for (const auto& [id, data] : feeds) {
        const Fact* input = inference.fact({model.slotOf(id)});
        for (int axis = 0; input && input->rank() == data.rank() && axis < data.rank(); ++axis)
            if (const auto name = input->shape[axis].name()) fixed[*name] = data.dims()[axis];
    }
    return fixed;
}

}  // namespace sw
