#include "compute/edit/steps.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "compute/edit/names.h"
#include "compute/session/session.h"
#include "core/formats/formats.h"
#include "core/formats/kit/tensor_names.h"
#include "core/formats/onnx/opset_choice.h"
#include "core/formats/source_model.h"
#include "core/graph/edits.h"
#include "core/infer/inlining.h"
#include "core/ops/spelling.h"
#include "core/rewrite/cut.h"
#include "core/rewrite/half_precision.h"
#include "core/rewrite/input_shapes.h"
#include "core/rewrite/join.h"
#include "core/rewrite/new_faults.h"
#include "core/rewrite/pattern.h"
#include "core/rewrite/rewriter.h"
#include "core/rewrite/simplify/simplify.h"
#include "core/tensor/error.h"

namespace sw::surgery {
namespace {

/// With those of its blocks, but without constants, inputs and outputs.
int64_t computingNodesIn(const Graph& model) {
    int64_t count = std::ranges::count_if(model.nodes(), [](const NodePtr& node) {
        const Role role = roleOf(*node);
        return role != Role::Constant && role != Role::Input && role != Role::Output;
    });
    for (const auto& block : model.blocks()) count += computingNodesIn(*block.second);
    return count;
}

std::string portsOf(const Graph& model, Role role) {
    std::vector<std::string> ids;
    for (const Slot slot : nodesWithRole(model, role)) ids.push_back(quote(model.idOf(slot)));
    return ids.empty() ? "nothing" : fmt::to_string(fmt::join(ids, ", "));
}

Inference inferSound(const Graph& model) {
    Inference inference(model);
    if (const auto fault = firstNewFault({}, {}, model, inference))
        throw Error("the model has an error to mend first: {}", *fault);
    if (nodesWithRole(model, Role::Output).empty())
        throw Error(R"(the model has no "output" node, so nothing in it is needed)");
    return inference;
}

Patch soundPatch(const Graph& model, const Graph& edited) {
    const Inference inference(edited);
    if (inference.errorCount() > 0)
        if (const auto fault = firstNewFault(model, Inference(model), edited, inference))
            throw Error("it would leave an error: {}", *fault);
    return patchBetween(model, edited);
}

Step reshapeInputs(const Graph& model, const std::map<std::string, Shape>& shapes, std::string summary) {
    const Reshaped reshaped = withInputShapes(model, shapes, dialectOf(model));
    if (reshaped.mendedCount > 0)
        summary += fmt::format(", and mended {} that had the old sizes", counted(reshaped.mendedCount, "node"));
    return {patchBetween(model, reshaped.model), std::move(summary)};
}

CutEnd cutEndAt(const Graph& model, const Inference& inference, const std::string& name, bool isStart) {
    const NamedValue named = findValue(model, inference, name);
    const NodeAt at = *nodeAt(model, inference, named.place);
    Wire value{at.node().id, named.port};
    if ((isStart || !named.place.entries.empty()) && at.checked().is(Role::Output) && !at.node().inputs.empty())
        value = at.node().inputs[0];
    const bool keepsName = named.isForeign || !named.place.entries.empty();
    return {pathTo(model, inference, named.place), value, keepsName ? name : foreignNameOf(at.graph, value)};
}

}  // namespace

Step fixSizes(const Graph& model, const std::map<std::string, int64_t>& sizes) {
    const Inference inference(model);
    const std::map<std::string, Size> numbers(sizes.begin(), sizes.end());
    std::map<std::string, Shape> shapes;
    std::vector<std::string> names;
    for (const Slot slot : nodesWithRole(model, Role::Input)) {
        const Shape declared = inference.fact({slot}) ? inference.checked(slot).attrs.shape("shape") : Shape();
        Shape shape;
        for (const Size& size : declared) {
            std::ranges::move(size.names(), std::back_inserter(names));
            shape.push_back(size.substituted(numbers));
        }
        if (shape != declared) shapes[model.idOf(slot)] = std::move(shape);
    }
    std::vector<std::string> said;
    for (const auto& [name, size] : sizes) {
        if (model.params().find(name)) throw Error("{} is a param. Give it a value with --set", quote(name));
        if (std::ranges::count(names, name) == 0)
            throw Error("no input has a size named {}{}", quote(name),
                        names.empty() ? ". --shape sets a whole shape" : suggestion(name, names));
        if (size < 0) throw Error("a size cannot be negative");
        said.push_back(fmt::format("{} at {}", quote(name), size));
    }
    return reshapeInputs(model, shapes,
                         fmt::format("Fixed {} in {}", fmt::join(said, " and "), counted(std::ssize(shapes), "input")));
}

Step setShapes(const Graph& model, const std::map<std::string, Shape>& shapes) {
    const Inference inference(model);
    std::vector<std::string> said;
    bool onlyFrees = true;
    for (const auto& [input, shape] : shapes) {
        const Fact* old = inference.fact({findPort(model, Role::Input, input)});
        if (old && old->rank() != std::ssize(shape))
            throw Error("the input {} is {}, so it takes {}, not {}", quote(input), toString(old->shape),
                        counted(old->rank(), "size"), shape.size());
        const auto staysOrIsFreed = [](const Size& before, const Size& now) {
            return before == now || !now.isNumber();
        };
        onlyFrees = onlyFrees && old && std::ranges::equal(old->shape, shape, staysOrIsFreed);
        said.push_back(quote(input) + " " + toString(shape));
    }
    Step step = reshapeInputs(model, shapes, fmt::format("Made {}", fmt::join(said, " and ")));
    if (onlyFrees) step.claim = Claim::Same;
    return step;
}

Step cut(const Graph& model, const std::vector<std::string>& from, const std::vector<std::string>& to) {
    const Inference inference(model);
    std::vector<CutEnd> starts;
    std::vector<CutEnd> ends;
    for (const std::string& name : from) starts.push_back(cutEndAt(model, inference, name, true));
    for (const std::string& name : to) ends.push_back(cutEndAt(model, inference, name, false));
    const auto isInside = [](const CutEnd& end) { return !end.path.empty(); };
    const Graph part = cutBetween(model, starts, ends);
    Step step{soundPatch(model, part), fmt::format("Cut out {}, from {} to {}", counted(computingNodesIn(part), "node"),
                                                   portsOf(part, Role::Input), portsOf(part, Role::Output))};
    if (std::ranges::any_of(starts, isInside) || std::ranges::any_of(ends, isInside))
        step.notes.emplace_back(
            "a block or branch that the cut goes through is written out, and such a branch now always runs");
    return step;
}

Step rename(const Graph& model, const std::string& old, const std::string& name) {
    const Inference inference(model);
    const NamedValue named = findValue(model, inference, old);
    const NodeAt at = *nodeAt(model, inference, named.place);
    if (name.empty()) throw Error("the new name is empty");
    Graph graph = at.graph;
    if (name != at.node().id) {
        if (const std::string free = freshId(graph, name); free != name)
            throw Error("the name {} is in use. {} is free", quote(name), quote(free));
        graph.apply(renameKeepingWeights(at, name));
    }
    Node node = *graph.find(name);
    forgetForeignNames(node, named.isForeign);
    graph.apply(Patch().put(std::move(node)));
    if (const Block* block = at.inference.scope().block) {
        Graph whole = model;
        whole.apply(Patch().define(block->name, std::move(graph)));
        graph = std::move(whole);
    }
    Step step{soundPatch(model, graph), fmt::format("Renamed {} to {}", quote(old), quote(name))};
    if (at.inference.scope().block && trainingOf(at.inference, at.slot) != Training::NoWeights)
        step.notes.emplace_back(
            "a layer in a block takes its weights by its name, so its seeded weights change with it");
    return step;
}

Step replace(const Graph& model, const Graph& find, const Graph& with) {
    const Replaced replaced = replaceMatches(model, find, with, dialectOf(model));
    return {soundPatch(model, replaced.model), "Replaced " + counted(replaced.count, "match", "matches")};
}

Step join(const Graph& model, const Graph& other, const std::vector<std::pair<std::string, std::string>>& wires) {
    std::vector<Joint> joints;
    for (const auto& [output, input] : wires)
        joints.push_back({model.idOf(findPort(model, Role::Output, output)),
                          other.idOf(findPort(other, Role::Input, input, "the other model"))});
    const std::vector<Slot> outputs = nodesWithRole(model, Role::Output);
    const std::vector<Slot> inputs = nodesWithRole(other, Role::Input);
    for (size_t k = 0; wires.empty() && k < std::min(outputs.size(), inputs.size()); ++k)
        joints.push_back({model.idOf(outputs[k]), other.idOf(inputs[k])});
    if (joints.empty())
        throw Error("{} to join", outputs.empty() ? "the model has no output" : "the other model has no input");
    Joined joined = joinModels(model, other, joints);
    joined.model.apply({{Patch::SetExtras{joinedExtras(model.extras(), other.extras())}}});
    return {soundPatch(model, joined.model),
            fmt::format("Joined on {} by {}. It now takes {} and gives {}", counted(computingNodesIn(other), "node"),
                        counted(std::ssize(joints), "wire"), portsOf(joined.model, Role::Input),
                        portsOf(joined.model, Role::Output)),
            std::move(joined.notes)};
}

Step takeBytes(const Graph& model, const std::string& input) {
    findPort(model, Role::Input, input);
    const Graph edited = withByteInput(model, input);
    return {soundPatch(model, edited),
            fmt::format("Made {} uint8 {}, with nodes that turn it into what it was", quote(input),
                        toString(shapeOf(edited.find(input)->attrs["shape"])))};
}

Step simplify(const Graph& model, bool isForRuntime, const std::stop_token& stop) {
    const Inference inference = inferSound(model);
    const Dialect dialect = dialectOf(model);
    Graph start = model;
    if (isForRuntime && (holdsLayers(inference) || !model.params().empty())) {
        start = inlineBlocks(
            model, inference,
            {.opens = [&](const NodeAt& at) { return !dialect.isSealed(at.node()); }, .wiresWeights = true});
        dropAbandonedBlocks(start, model);
    }
    Session session(BackendKind::Cpu);
    const Graph simple = simplified(start, dialect, [&](const Graph& part, const std::vector<Wire>& values) {
        return session.run(part, {.observed = values}, stop).tensors;
    });
    Step step{soundPatch(model, simple),
              fmt::format("Simplified {} to {}", counted(computingNodesIn(start), "node"), computingNodesIn(simple)),
              {},
              Claim::Same};
    if (step.patch.empty()) return {{}, "Found nothing to simplify"};
    if (computingNodesIn(simple) == computingNodesIn(start))
        step.summary = fmt::format("Simplified only constants and attributes, and left {}",
                                   counted(computingNodesIn(simple), "node"));
    const auto isGone = [&](const NodePtr& node) { return !simple.find(node->id) && inputInPlaceOf(*node); };
    if (const int64_t count = std::ranges::count_if(model.nodes(), isGone); count > 0)
        step.notes.push_back(counted(count, "constant") + " that callers could override can no longer be");
    return step;
}

Step halve(const Graph& model, const std::vector<std::string>& excepted) {
    const Inference inference = inferSound(model);
    std::set<std::string> ids;
    for (const std::string& name : excepted) {
        const NamedValue named = findValue(model, inference, name);
        if (!named.place.entries.empty())
            throw Error("{} is inside a block, and only nodes of the main graph can be excepted", quote(name));
        ids.insert(model.idOf(named.place.slot));
    }
    const Halved halved = inHalfPrecision(model, ids, dialectOf(model));
    Step step{soundPatch(model, halved.model),
              fmt::format("Made {} float16", counted(halved.nodeCount, "node")),
              {},
              Claim::SameInFloat16};
    if (halved.keptCount > 0) step.summary += fmt::format(", and left {} in float32", halved.keptCount);
    if (!halved.clamped.empty())
        step.notes.push_back(fmt::format(
            "the constant {}{} held numbers beyond the range of float16, which became the nearest within it",
            quote(halved.clamped[0]),
            halved.clamped.size() > 1 ? " and " + counted(std::ssize(halved.clamped) - 1, "other") : ""));
    return step;
}

Step setOpset(const Graph& model, int64_t opset) {
    inferSound(model);
    const Patch patch{{Patch::SetExtras{merged(model.extras(), {{std::string(onnx::opsetKey), opset}})}}};
    Graph edited = model;
    edited.apply(patch);
    onnx::exportModel(edited);
    return {patch, fmt::format("Set the opset to {}", opset), {}, Claim::SameOnceExported};
}

}  // namespace sw::surgery
