#include "compute/session/pairing.h"

#include <algorithm>

#include "compute/session/placeholders.h"
#include "compute/session/quantized_values.h"
#include "core/infer/inference.h"
#include "core/primitives/transposed_tensor.h"
#include "core/rewrite/rewriter.h"

namespace sw {
namespace {

/// The axes as they are, with the channels moved last, and with them moved first.
std::vector<std::vector<int>> layoutOrders(int rank) {
    std::vector<std::vector<int>> orders(rank < 3 ? 1 : 3, allAxes(rank));
    if (rank < 3) return orders;
    std::rotate(orders[1].begin() + 1, orders[1].begin() + 2, orders[1].end());
    std::rotate(orders[2].begin() + 1, orders[2].end() - 1, orders[2].end());
    return orders;
}

Dims inOrder(const Dims& dims, const std::vector<int>& order) {
    Dims moved;
    for (const int axis : order) moved.push_back(dims[axis]);
    return moved;
}

Dims withoutOnes(Dims dims) {
    std::erase(dims, 1);
    return dims;
}

Tensor asFeed(Tensor data, const Fact& wanted) {
    if (data.quantization() != wanted.quantization || data.dtype() != wanted.dtype) {
        data = realsOf(data);
        if (wanted.quantization && isFloat(data.dtype())) data = storedAs(data, wanted.dtype, *wanted.quantization);
    }
    for (const std::vector<int>& order : layoutOrders(data.rank()))
        if (admits(wanted.shape, inOrder(data.dims(), order))) return prim::transposed(data, order);
    return data;
}

struct Placed {
    std::string name;
    Tensor reals;
};

/// By the count of weighted layers on the longest path to them, and by their count of elements. Inputs and outputs
/// have depths of their own.
using ValuesByPlace = std::map<std::pair<int, int64_t>, std::vector<Placed>>;

ValuesByPlace byPlace(const Graph& graph, const ExpectedValues& values) {
    constexpr int inputDepth = -1;
    constexpr int outputDepth = -2;
    ValuesByPlace placed;
    std::map<std::string, int> depths;  // Only of nodes that depend on an input.
    for (const Wire& value : everyValueOf(graph)) {
        const Node& node = *graph.find(value.node);
        int depth = roleOf(node) == Role::Input ? 0 : -1;
        for (const Wire& input : node.inputs)
            if (depths.contains(input.node)) depth = std::max(depth, depths.at(input.node));
        if (depth < 0) continue;
        const Operator* op = findOperator(node.op);
        const bool isProduct = op && std::ranges::count(op->attributes, "weight_scales", &AttributeSpec::name) > 0;
        depth += isProduct && (node.inputs.size() < 2 || !depths.contains(node.inputs[1].node)) ? 1 : 0;
        depths[node.id] = depth;
        const auto tensor = values.find(nameOf(value));
        if (tensor == values.end() || tensor->second.items() || tensor->second.count() == 0) continue;
        const bool isPort = roleOf(node) == Role::Input || roleOf(node) == Role::Output;
        if (isPort) depth = roleOf(node) == Role::Input ? inputDepth : outputDepth;
        if (isPort || isFloat(tensor->second.dtype()) || tensor->second.quantization())
            placed[{depth, tensor->second.count()}].push_back({tensor->first, realsOf(tensor->second)});
    }
    return placed;
}

struct Likeness {
    /// 0 for equal values, and 2 for opposite ones.
    double distance = INFINITY;
    size_t partner = 0;
    std::vector<int> order;
};

/// Of a sample of the elements.
double distanceBetween(const Tensor& ours, const Tensor& theirs, const std::vector<int>& order) {
    constexpr int64_t mostSamples = 1024;
    constexpr int64_t largePrime = 1'000'000'007;
    const Dims strides = rowMajorStrides(theirs.dims());
    double difference = 0;
    double energy = 0;
    for (int64_t sample = 0; sample < std::min(ours.count(), mostSamples); ++sample) {
        const int64_t index = sample * largePrime % ours.count();
        int64_t theirIndex = 0;
        for (int64_t rest = index, k = std::ssize(order) - 1; k >= 0; rest /= theirs.dims()[order[k--]])
            theirIndex += rest % theirs.dims()[order[k]] * strides[order[k]];
        const double x = ours.at(index).real();
        const double y = theirs.at(theirIndex).real();
        if (!std::isfinite(x) || !std::isfinite(y)) continue;
        difference += (x - y) * (x - y);
        energy += x * x + y * y;
    }
    return energy > 0 ? difference / energy : 0;
}

void pairAtOnePlace(const std::vector<Placed>& ours, const std::vector<Placed>& theirs, Pairing& pairing) {
    // A long chain without layers would otherwise take quadratic time.
    constexpr size_t reach = 32;
    std::vector<Likeness> ourBest(ours.size());
    std::vector<Likeness> theirBest(theirs.size());
    for (size_t i = 0; i < ours.size(); ++i) {
        const size_t middle = i * theirs.size() / ours.size();
        for (size_t k = middle - std::min(middle, reach); k < std::min(theirs.size(), middle + reach); ++k) {
            for (const std::vector<int>& order : layoutOrders(theirs[k].reals.rank())) {
                if (withoutOnes(inOrder(theirs[k].reals.dims(), order)) != withoutOnes(ours[i].reals.dims())) continue;
                const double distance = distanceBetween(ours[i].reals, theirs[k].reals, order);
                if (distance < ourBest[i].distance) ourBest[i] = {distance, k, order};
                if (distance < theirBest[k].distance) theirBest[k] = {distance, i};
            }
        }
    }
    for (size_t i = 0; i < ours.size(); ++i) {
        const auto& [distance, partner, order] = ourBest[i];
        if (std::isinf(distance) || theirBest[partner].partner != i) continue;
        pairing.expected[ours[i].name] = prim::transposed(theirs[partner].reals, order).reshaped(ours[i].reals.dims());
        pairing.partners[ours[i].name] = theirs[partner].name;
    }
}

}  // namespace

Request requestForTwin(const Graph& graph, Request request, const Graph& other) {
    const std::vector<Slot> ours = nodesWithRole(graph, Role::Input);
    const std::vector<Slot> theirs = nodesWithRole(other, Role::Input);
    const bool sharesNames =
        std::ranges::any_of(theirs, [&](Slot slot) { return request.feeds.contains(other.idOf(slot)); });
    const Inference inference(other);
    const std::map<std::string, Tensor> given = request.feeds;
    for (size_t k = 0; k < theirs.size(); ++k) {
        const std::string& id = other.idOf(theirs[k]);
        const auto feed = given.find(sharesNames || ours.size() != theirs.size() ? id : graph.idOf(ours[k]));
        if (feed == given.end() || !inference.fact({theirs[k]})) continue;
        request.feeds.erase(feed->first);
        request.feeds[id] = asFeed(feed->second, *inference.fact({theirs[k]}));
    }
    return request;
}

Pairing pairByPlace(const Graph& graph, const ExpectedValues& values, const Graph& other,
                    const ExpectedValues& otherValues) {
    const ValuesByPlace theirs = byPlace(other, otherValues);
    Pairing pairing;
    for (const auto& [place, ours] : byPlace(graph, values))
        if (theirs.contains(place)) pairAtOnePlace(ours, theirs.at(place), pairing);
    return pairing;
}

}  // namespace sw
