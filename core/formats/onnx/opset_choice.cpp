#include "core/formats/onnx/opset_choice.h"

#include <algorithm>

#include "core/formats/onnx/model_index.h"
#include "core/formats/onnx/remembered.h"
#include "core/formats/onnx/rules.h"
#include "core/ops/block_library.h"
#include "core/ops/operator.h"
#include "core/rewrite/canonical.h"
#include "core/rewrite/rewriter.h"
#include "core/tensor/error.h"

namespace sw::onnx {
namespace {

/// The oldest version of the file format that knows an opset.
int64_t irVersionFor(int opset) {
    constexpr std::array firstOpsets{9, 10, 11, 12, 15, 19, 21, 23, 24, 25};
    return 3 + (std::ranges::upper_bound(firstOpsets, opset) - firstOpsets.begin());
}

}  // namespace

void setOpset(Model& model, int version) {
    model.opsets = withStandardOpset(model.opsets, version);
    model.irVersion = std::max(model.irVersion, irVersionFor(version));
}

void setAskedOpset(Model& model, int version) {
    if (!model.hasFunctions) model.irVersion = std::min(model.irVersion, firstIrWithPrivateInitializers);
    setOpset(model, version);
}

std::optional<int> askedOpsetOf(const Graph& model) {
    const Value& asked = model.extras()[opsetKey];
    if (asked.isNull()) return std::nullopt;
    if (asked.isInteger() && asked.integer() >= oldestOpset && asked.integer() <= newestOpset)
        return static_cast<int>(asked.integer());
    throw Error("opset {} cannot be written. Choose one from {} to {}", toBriefJson(asked), oldestOpset, newestOpset);
}

int plannedOpsetOf(const Graph& model) {
    if (model.extras()[opsetKey].isInteger()) return static_cast<int>(model.extras()[opsetKey].integer());
    for (const auto& [domain, version] : fieldsOf(rememberedOf(model.extras())["opsets"]))
        if (isStandardDomain(domain) && version.isInteger()) return static_cast<int>(version.integer());
    return usualOpset;
}

Graph fittedToOpset(const Graph& model, int opset) {
    const auto canBeSaid = [&](const NodeAt& at) {
        return tryExportNode({at.node(), at.inputFacts(), at.inference.scope()}, opset).has_value();
    };
    return rewriteModel(model, {}, [&](Rewriter& rewriter, const std::string&) {
        rewriter.walk([&](Slot slot) {
            const NodeAt at = rewriter.at(slot);
            if (!at.checked().is(Role::Compute) || at.checked().attrs.wired().empty() || canBeSaid(at)) return;
            Node written = withAttributesWritten(at);
            // Before opset 14, 0 always copies a size. That makes no difference unless the result is empty.
            if (const Fact* result = rewriter.fact({slot}); result && std::ranges::count(result->shape, Size(0)) == 0)
                written.attrs.erase("allow_zero");
            rewriter.attempt(slot, std::move(written), canBeSaid);
        });
    });
}

std::string adoptOpsets(const Graph& graph, Model& model) {
    std::string pinned = model.hasFunctions ? "the model's functions" : "";
    std::vector<NodePtr> nodes = graph.nodes();
    for (const auto& block : blocksUsedBy(nodes, graph.blocks()))
        std::ranges::copy(block.second->nodes(), std::back_inserter(nodes));
    for (const NodePtr& node : nodes) {
        const Fields& remembered = rememberedOf(node->extras);
        if (roleOf(*node) != Role::Opaque || !remembered["opset"].isInteger()) continue;
        const std::string domain = node->attrs["domain"].isText() ? node->attrs["domain"].text() : "";
        const int64_t wanted = remembered["opset"].integer();
        if (isStandardDomain(domain) && standardOpset(model.opsets) == 0) setOpset(model, static_cast<int>(wanted));
        if (!isStandardDomain(domain) && !model.opsets.find(domain)) model.opsets.set(domain, wanted);
        const int64_t version = isStandardDomain(domain) ? standardOpset(model.opsets) : model.opsets[domain].integer();
        if (version != wanted)
            throw Error("the opaque node {} is written for opset {}, and the model has {}", quote(node->id), wanted,
                        version);
        if (isStandardDomain(domain) || remembered.find("captures")) pinned = "the opaque node " + quote(node->id);
    }
    return pinned;
}

}  // namespace sw::onnx
