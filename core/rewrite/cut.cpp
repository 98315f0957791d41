#include "core/rewrite/cut.h"

#include <algorithm>
#include <set>

#include "core/graph/edits.h"
#include "core/infer/inlining.h"
#include "core/ops/constants.h"
#include "core/ops/spelling.h"
#include "core/rewrite/rewriter.h"
#include "core/tensor/error.h"

namespace sw {
namespace {

/// Makes a branch a plain use of one of its blocks, under an id that keeps the paths of the nodes inside.
void takeBranch(Graph& model, const std::string& id, int use) {
    const Node branch = *model.find(id);
    const char* word = use == 0 ? "then" : "else";
    const std::string taken = freshId(model, id + "/" + word);
    model.apply(renameNode(model, id, taken));
    model.apply(Patch().put({taken,
                             "block",
                             {branch.inputs.begin() + 1, branch.inputs.end()},
                             merged(pick(branch.attrs, {"params"}), {{"name", branch.attrs[word]}})}));
}

/// Writes out the uses that the value lies in, so that it is in the main graph.
void expose(Graph& model, CutEnd& end) {
    std::string prefix;
    for (const UseStep& step : end.path) {
        std::string holder = prefix + step.node;
        const Node* node = model.find(holder);
        const Role role = node ? roleOf(*node) : Role::Compute;
        if (role == Role::Loop || role == Role::Scan)
            throw Error("{} is inside the loop {}, and has a value for each iteration. Cut at that loop instead",
                        quote(end.name), quote(holder));
        const auto isUnder = [&](const std::string& start) {
            return std::ranges::any_of(model.nodes(), [&](const NodePtr& each) { return each->id.starts_with(start); });
        };
        // An earlier end may have had it written out already.
        const std::string branch = step.use == 0 ? "/then" : "/else";
        if (role == Role::If) takeBranch(model, holder, step.use);
        if (role == Role::If || (!node && isUnder(holder + branch))) holder += branch;
        const auto opens = [&](const NodeAt& at) { return at.path() == holder; };
        if (model.find(holder) && roleOf(*model.find(holder)) == Role::Block)
            model = inlineBlocks(model, Inference(model), {.opens = opens, .keepsOutputs = true});
        const std::string numbered = holder + "/" + std::to_string(step.use) + "/";
        prefix = isUnder(numbered) ? numbered : holder + "/";
    }
    end.value.node.insert(0, prefix);
    if (!model.find(end.value.node))
        throw Error(
            "{} is a port of its block, or lies in a branch that another cut leaves out. Cut at the value outside",
            quote(end.name));
}

class Cutter {
public:
    explicit Cutter(Graph model) : model_(std::move(model)), original_(model_), inference_(original_) {}

    Graph cut(const std::vector<CutEnd>& from, const std::vector<CutEnd>& to) {
        for (const CutEnd& end : from) starts_.push_back(original_.slotOf(end.value.node));
        keepOutputs(from, to);
        for (const CutEnd& end : from) startAt(end);
        requireFed(from);
        const std::vector<bool> isLive = liveNodesOf(model_);
        for (const Slot slot : model_.nodeSlots())
            if (!isLive[slot]) model_.apply(Patch().remove(model_.idOf(slot)).place(model_.idOf(slot), std::nullopt));
        for (const auto& [id, name] : ports_) giveName(id, name);
        return std::move(model_);
    }

private:
    std::string addPort(Node node, const CutEnd& end) {
        node.id = freshId(model_, end.name + " (cut)");
        ports_.emplace_back(node.id, end.name);
        model_.apply(Patch().put(std::move(node)));
        return ports_.back().first;
    }

    void keepOutputs(const std::vector<CutEnd>& from, const std::vector<CutEnd>& to) {
        std::vector<bool> isKept(original_.slotCount());
        for (const Slot start : to.empty() ? starts_ : std::vector<Slot>())
            for (Slot slot = 0; const bool follows : downstreamOf(original_, start)) {
                if (follows) isKept[slot] = true;
                ++slot;
            }
        for (const CutEnd& end : to) {
            const Slot slot = original_.slotOf(end.value.node);
            // One that is an output already moves, so that they are in the order given.
            if (inference_.checked(slot).is(Role::Output))
                model_.apply(Patch().remove(end.value.node).put(*original_.node(slot)));
            else
                addPort({.op = "output", .inputs = {end.value}}, end);
            isKept[slot] = true;
        }
        for (const Slot output : nodesWithRole(original_, Role::Output))
            if (!isKept[output]) model_.apply(Patch().remove(original_.idOf(output)));
        if (nodesWithRole(model_, Role::Output).empty())
            throw Error("no output follows from {}. Say with --to where the part ends", quote(from[0].name));
    }

    static Node inputFor(const Fact& fact) {
        // Only a plain name can be bound by data.
        Shape shape = fact.shape;
        for (Size& size : shape)
            if (!size.isNumber() && (size.isOwnOrUnknown() || !size.name())) size = Size::unknown();
        Node input{.op = "input", .attrs = {{"dtype", toString(fact.dtype)}, {"shape", toValue(shape)}}};
        if (fact.quantization)
            input.attrs = merged(input.attrs,
                                 {{"scale", fact.quantization->scale}, {"zero_point", fact.quantization->zeroPoint}});
        return input;
    }

    void startAt(const CutEnd& end) {
        const Slot slot = original_.slotOf(end.value.node);
        if (inference_.checked(slot).is(Role::Input)) {
            inputs_.push_back(end.value.node);
            return;
        }
        const Fact* fact = inference_.fact({slot, end.value.port});
        if (!fact || fact->items || !fact->foreignType.empty())
            throw Error("{} cannot become an input, since {}", quote(end.name),
                        fact ? "an input cannot be " + toString(*fact) : "its type is not known");
        inputs_.push_back(addPort(inputFor(*fact), end));
        model_.apply(Patch().place(inputs_.back(), original_.position(slot)));
        for (const Slot reader : std::vector(model_.consumers(slot))) {
            Node node = *model_.node(reader);
            std::ranges::replace(node.inputs, end.value, Wire{inputs_.back()});
            model_.apply(Patch().put(std::move(node)));
        }
    }

    /// Sizes that were read before the cut become constants, where they are numbers.
    void settleKnownValues(const std::vector<Slot>& before) {
        for (const Slot slot : before) {
            const Fact* fact = inference_.fact({slot});
            if (!fact || !fact->constant || inference_.dependence(slot) != Dependence::Sizes ||
                inference_.checked(slot).outputCount > 1)
                continue;
            Node constant = constantNode(*fact->constant);
            constant.id = original_.idOf(slot);
            constant.extras = original_.node(slot)->extras;
            model_.apply(Patch().put(std::move(constant)));
        }
    }

    void requireFed(const std::vector<CutEnd>& from) {
        const std::vector<Slot> before = topologyOf(original_, starts_).order;
        settleKnownValues(before);
        const std::vector<bool> isLive = liveNodesOf(model_);
        for (size_t k = 0; k < from.size(); ++k)
            if (!isLive[model_.slotOf(inputs_[k])])
                throw Error("nothing in the part reads {}: it does not lie before the part's outputs",
                            quote(from[k].name));
        // By slot: whether it lies before the cut, and comes from an input that is not named.
        std::vector<bool> isUnfed(model_.slotCount());
        std::vector<bool> isBefore(model_.slotCount());
        for (const Slot slot : before) {
            isBefore[slot] = true;
            isUnfed[slot] = inference_.checked(slot).is(Role::Input) && std::ranges::count(starts_, slot) == 0;
            for (const Source source : model_.sources(slot))
                isUnfed[slot] = isUnfed[slot] || (source.slot != noSlot && isUnfed[source.slot]);
        }
        std::set<std::string> names;
        for (const Slot reader : model_.nodeSlots())
            for (const auto [slot, port] :
                 isLive[reader] && !isBefore[reader] ? model_.sources(reader) : std::vector<Source>())
                if (slot != noSlot && isUnfed[slot] && !inference_.checked(slot).is(Role::Input))
                    names.insert(model_.idOf(slot) + (port == 0 ? "" : ":" + std::to_string(port)));
        std::vector<std::string_view> crossing(names.begin(), names.end());
        if (crossing.empty()) return;
        const size_t count =
            std::exchange(crossing, {crossing.begin(), crossing.begin() + std::min<ptrdiff_t>(std::ssize(crossing), 4)})
                .size();
        throw Error(
            "the cut leaves {} without a source: the part also reads {}{}, from before it. Add --from for {}, or cut "
            "earlier",
            counted(static_cast<int64_t>(count), "value"), count > 1 ? "values such as " : "", listWords(crossing),
            count > 1 ? "each" : "that");
    }

    void giveName(const std::string& id, const std::string& name) {
        if (const Slot slot = model_.slotOf(name); model_.node(slot)) {
            const bool isPort = roleOf(*model_.node(slot)) == Role::Input || roleOf(*model_.node(slot)) == Role::Output;
            if (isPort) {
                model_.apply(renameNode(model_, id, freshId(model_, name)));
                return;
            }
            model_.apply(renameKeepingWeights({model_, inference_, slot}, freshId(model_, name + "_node")));
        }
        model_.apply(renameNode(model_, id, name));
    }

    Graph model_;
    /// It has the same slots.
    Graph original_;
    Inference inference_;
    std::vector<Slot> starts_;
    /// One for each start.
    std::vector<std::string> inputs_;
    /// The new inputs and outputs: the ids that they have while the old nodes are still there, and their names.
    std::vector<std::pair<std::string, std::string>> ports_;
};

}  // namespace

Graph cutBetween(const Graph& model, std::vector<CutEnd> from, std::vector<CutEnd> to) {
    Graph opened = model;
    for (std::vector<CutEnd>* ends : {&from, &to})
        for (CutEnd& end : *ends) expose(opened, end);
    Graph part = Cutter(std::move(opened)).cut(from, to);
    dropAbandonedBlocks(part, model);
    return part;
}

}  // namespace sw
