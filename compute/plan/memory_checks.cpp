#include "compute/plan/memory_checks.h"

#include <numeric>

#include "core/infer/inference.h"
#include "core/ops/rule.h"
#include "core/ops/source_data.h"

namespace sw::plan {
namespace {

/// 0 if a size is not known.
double bytesOf(const TensorType& type) {
    auto bytes = static_cast<double>(byteSize(type.dtype));
    for (const Size& size : type.shape) bytes *= size.isNumber() ? static_cast<double>(size.number()) : 0;
    return bytes;
}

}  // namespace

Error notEnoughMemory(double bytes, const std::string& largestNode, double itsBytes, double weightBytes) {
    return Error("the run needs {} of memory at once, and there is {}. The largest part is {} for {}",
                 describeBytes(bytes), describeBytes(static_cast<double>(memoryLimit())),
                 describeBytes(std::max(itsBytes, weightBytes)),
                 weightBytes > itsBytes ? "the weights" : "node " + quote(largestNode));
}

void requireRoomFor(const Fact& fact) {
    if (bytesOf(fact) <= static_cast<double>(memoryLimit())) return;
    Rule::fail(Code::TooLarge, {}, "needs {} for its result, {}, and there is {} of memory",
               describeBytes(bytesOf(fact)), toString(fact), describeBytes(static_cast<double>(memoryLimit())));
}

void requireRoomForData(const Graph& model, const Request& request, const std::vector<InferredNode>& nodes,
                        const std::vector<Slot>& order, const std::vector<Slot>& roots) {
    std::map<Slot, double> held;
    double weights = 0;
    for (Slot slot : order) {
        const CheckedNode& checked = nodes[slot].checked;
        if (checked.attachment && checked.attachment->tensor)
            weights += static_cast<double>(checked.attachment->tensor->byteCount());
        if (!checked.isSound() || !(checked.is(Role::Input) || checked.is(Role::Constant))) continue;
        if (!checked.attachment && !request.feeds.contains(model.idOf(slot)))
            held[slot] = bytesOf(declaredType(checked.attrs));
    }
    if (weights > static_cast<double>(memoryLimit()))
        throw Error("the weights that the run needs take {}, and there is {} of memory", describeBytes(weights),
                    describeBytes(static_cast<double>(memoryLimit())));
    const auto total = [&] {
        return std::accumulate(held.begin(), held.end(), 0.0, [](double sum, auto each) { return sum + each.second; });
    };
    constexpr double quickToFill = 64 << 20;
    if (total() < std::min(quickToFill, static_cast<double>(memoryLimit()))) return;
    const Inference inference(model);
    for (Slot root : roots) {
        while (model.node(root) && inference.checked(root).is(Role::Output) && inference.fact({root}))
            root = model.sources(root)[0].slot;
        if (const Fact* fact = inference.fact({root})) held[root] = bytesOf(*fact);
    }
    // One that is too large by itself fails by itself, and spares the rest.
    std::erase_if(held, [](auto each) { return each.second > static_cast<double>(memoryLimit()); });
    if (total() <= static_cast<double>(memoryLimit())) return;
    const auto [slot, bytes] = *std::ranges::max_element(held, {}, [](auto each) { return each.second; });
    throw notEnoughMemory(total(), model.idOf(slot), bytes);
}

}  // namespace sw::plan
