#include "compute/session/expected_values.h"

#include "compute/session/pairing.h"
#include "compute/session/placeholders.h"
#include "compute/session/quantized_values.h"
#include "core/formats/formats.h"
#include "core/formats/kit/tensor_names.h"
#include "core/formats/source_model.h"
#include "core/infer/inlining.h"
#include "core/io/files.h"
#include "core/io/named_arrays.h"

namespace sw {
namespace {

/// So that each node inside a block has a row of its own.
Graph withBlocksWrittenOut(const Graph& graph) {
    return graph.blocks().empty() ? graph : inlineBlocks(graph, Inference(graph), {.keepsOutputs = true});
}

/// Without what ONNX Runtime's quantizer adds to the name of a float tensor.
std::string floatNameOf(const Graph& graph, const Wire& value) {
    std::string name = foreignNameOf(graph, value);
    for (const std::string_view suffix : {"_quantized", "_QuantizeLinear_Input"})
        if (name.ends_with(suffix)) name.resize(name.size() - suffix.size());
    return name;
}

/// The likeliest first.
std::vector<std::string> namesFor(const Graph& graph, const Wire& value) {
    std::vector<std::string> names{nameOf(value), foreignNameOf(graph, value)};
    if (const Wire weight = quantizedWeightOf(graph, value); weight.isWired())
        names.push_back(floatNameOf(graph, weight));
    if (quantizerOf(graph, value)) names.push_back(floatNameOf(graph, value));
    return names;
}

ExpectedValues matchByName(const Graph& graph, const std::map<std::string, Tensor>& named) {
    ExpectedValues matched;
    for (const Wire& value : everyValueOf(graph))
        for (const std::string& name : namesFor(graph, value))
            for (const std::string& spelling : {name, safeStems({name})[0]})
                if (named.contains(spelling)) matched.try_emplace(nameOf(value), named.at(spelling));
    return matched;
}

/// The ReLU or clip that is all that reads a value, if it is.
const Node* clampOf(const Graph& graph, const Wire& value) {
    const std::vector<Slot>& readers = graph.consumers(graph.slotOf(value.node));
    const Node* reader = readers.size() == 1 ? graph.node(readers[0]) : nullptr;
    return reader && reader->inputs[0] == value && (reader->op == "clip" || reader->attrs["mode"] == "relu") ? reader
                                                                                                             : nullptr;
}

ExpectedValues matchVersionsByName(const Graph& graph, const Graph& other, std::map<std::string, Tensor> named) {
    const bool isQuantized = hasQuantization(graph);
    for (const Wire& value : everyValueOf(other)) {
        if (!named.contains(nameOf(value))) continue;
        // Quantizing takes the place of a clamp, since what is stored saturates.
        const Node* clamp = isQuantized ? clampOf(other, value) : nullptr;
        if (clamp && !graph.find(clamp->id) && named.contains(clamp->id)) named[nameOf(value)] = named.at(clamp->id);
        named.try_emplace(foreignNameOf(other, value), named.at(nameOf(value)));
    }
    return matchByName(graph, named);
}

size_t countComputed(const Graph& graph, const ExpectedValues& values) {
    return std::ranges::count_if(everyValueOf(graph), [&](const Wire& value) {
        const Node& node = *graph.find(value.node);
        return values.contains(nameOf(value)) && !node.inputs.empty() && roleOf(node) != Role::Output &&
               !quantizedWeightOf(graph, value).isWired();
    });
}

/// Names may come through a conversion that changes the layout, so they count only where the shapes agree too.
Pairing pairVersions(Session& session, const Graph& graph, const Request& request, const Graph& other,
                     const Request& otherRequest, bool differInFormat, const std::stop_token& stop) {
    const ExpectedValues theirs = valuesOf(session, other, otherRequest, stop);
    const ExpectedValues ours = valuesOf(session, graph, request, stop);
    const ExpectedValues named = matchVersionsByName(graph, other, theirs);
    ExpectedValues fitting = named;
    std::erase_if(fitting, [&](const auto& value) {
        return !ours.contains(value.first) || ours.at(value.first).dims() != value.second.dims();
    });
    const size_t namedCount = countComputed(graph, fitting);
    const bool isTurned = differInFormat && namedCount < countComputed(graph, named);
    if (!isTurned && 2 * namedCount >= std::min(countComputed(graph, ours), countComputed(other, theirs)))
        return {named};
    Pairing placed = pairByPlace(graph, ours, other, theirs);
    return countComputed(graph, placed.expected) >= (isTurned ? namedCount : 2 * namedCount + 1) ? placed
                                                                                                 : Pairing{named};
}

/// A pool of stored integers, say, does not tell what they stand for.
void dropUnscaledValues(const Graph& graph, ExpectedValues& expected) {
    const Inference inference(graph);
    for (const Wire& value : everyValueOf(graph)) {
        const Fact* fact = inference.fact({graph.slotOf(value.node), value.port});
        const auto theirs = expected.find(nameOf(value));
        if (fact && theirs != expected.end() && isFloat(theirs->second.dtype()) && !isFloat(fact->dtype) &&
            !fact->quantization)
            expected.erase(theirs);
    }
}

}  // namespace

ExpectedValues valuesOf(Session& session, const Graph& graph, Request request, const std::stop_token& stop) {
    request.observed = everyValueOf(graph);
    const Results results = session.run(graph, request, stop);
    ExpectedValues values;
    for (size_t k = 0; k < results.tensors.size(); ++k)
        if (results.tensors[k]) values.emplace(nameOf(request.observed[k]), *results.tensors[k]);
    return values;
}

Request withEveryInputFed(Session& session, const Graph& graph, Request request, const std::stop_token& stop) {
    request.observed.clear();
    for (const NodePtr& node : graph.nodes())
        if (roleOf(*node) == Role::Input) request.observed.push_back({node->id});
    const Results inputs = session.run(graph, request, stop);
    for (size_t k = 0; k < inputs.tensors.size(); ++k)
        if (inputs.tensors[k]) request.feeds[request.observed[k].node] = *inputs.tensors[k];
    return request;
}

Compared compareAgainst(Session& session, const Graph& graph, const Request& request,
                        const std::filesystem::path& against, const std::stop_token& stop) {
    Compared compared{withBlocksWrittenOut(graph)};
    Request fed = withEveryInputFed(session, graph, request, stop);
    if (against.empty()) {
        Session reference(BackendKind::Reference);
        compared.expected = valuesOf(reference, compared.graph, fed, stop);
    } else if (holdsNamedArrays(against)) {
        compared.expected = matchByName(compared.graph, readNamedArrays(against));
    } else {
        const Graph other = openGraph(against);
        if (hasQuantization(graph) != hasQuantization(other))
            compared.twins = hasQuantization(graph) ? Twins::GraphIsQuantized : Twins::OtherIsQuantized;
        const bool isSwapped = compared.twins == Twins::OtherIsQuantized;
        if (compared.twins != Twins::Alike)
            compared.graph = withBlocksWrittenOut(withRealResults(isSwapped ? other : graph));
        Request otherFed = requestForTwin(graph, fed, other);
        if (isSwapped) std::swap(fed, otherFed);
        Pairing pairing = pairVersions(session, compared.graph, fed, withBlocksWrittenOut(isSwapped ? graph : other),
                                       otherFed, sourceKeyOf(graph.extras()) != sourceKeyOf(other.extras()), stop);
        compared.expected = std::move(pairing.expected);
        compared.partners = std::move(pairing.partners);
    }
    if (compared.twins != Twins::Alike) dropUnscaledValues(compared.graph, compared.expected);
    compared.comparison = compareValues(session, compared.graph, fed, compared.expected, stop);
    return compared;
}

}  // namespace sw
