#include "core/infer/origins.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include "core/infer/uses.h"

// No operator says where its sizes come from. Its shape rule is asked again with one thing changed, and that tells.
namespace sw {
namespace {

class Questioner {
public:
    Questioner(const Graph& graph, const Inference& inference, Source output, int axis)
        : graph_(graph),
          inference_(inference),
          output_(output),
          axis_(axis),
          size_(inference.fact(output)->shape[axis]) {
        for (const Source& source : graph.sources(output.slot)) inputs_.push_back(inference.fact(source));
    }

    /// The input axis whose size the node passes on, if there is one.
    std::optional<PortAxis> passedOn() const {
        std::vector<PortAxis> suspects;
        for (int port = 0; port < std::ssize(inputs_); ++port) {
            for (int axis = 0; inputs_[port] && axis < inputs_[port]->rank(); ++axis) {
                if (inputs_[port]->shape[axis] == size_) suspects.push_back({port, axis});
            }
        }
        const auto fromEnd = [&](PortAxis at) { return inputs_[at.port]->rank() - at.axis; };
        for (PortAxis suspect : suspects) {
            // Where broadcasting meets equal sizes, no one of them decides alone.
            std::vector<PortAxis> aligned;
            std::ranges::copy_if(suspects, std::back_inserter(aligned),
                                 [&](PortAxis at) { return fromEnd(at) == fromEnd(suspect); });
            if (carriesMarker({suspect}) || (aligned.size() > 1 && carriesMarker(aligned))) return suspect;
        }
        return std::nullopt;
    }

    std::vector<std::string> decidingAttributes() const {
        Node node = *graph_.node(output_.slot);
        node.attrs = withParams(inference_.checked(output_.slot).op->attributes, node.attrs, inference_.scope().params);
        std::vector<std::string> deciding;
        for (const auto& [name, value] : node.attrs) {
            if (!value.isList() && !value.isWhole() && name != "padding") continue;
            Node changed = node;
            changed.attrs.set(name, value.isText() ? Value() : nudged(value));
            const CheckedNode checked(changed);
            const auto size = checked.isSound() ? sizeWith(checked, inputs_) : size_;
            if (size != size_) deciding.push_back(name);
        }
        return deciding;
    }

private:
    static Value nudged(const Value& value) {
        if (!value.isList())
            return value.isWhole() && value.integer() >= 0 && value.integer() < INT32_MAX ? value.integer() + 1 : value;
        Value::List items;
        for (const Value& item : value.list()) items.push_back(nudged(item));
        return items;
    }

    std::optional<Size> sizeWith(const CheckedNode& checked, const std::vector<const Fact*>& inputs) const {
        std::vector<Fact> outputs = applyRule(checked, inputs).outputs;
        nameUnknownSizes(outputs, inference_.scope().prefix, graph_.idOf(output_.slot));
        if (output_.port >= std::ssize(outputs) || axis_ >= outputs[output_.port].rank()) return std::nullopt;
        return outputs[output_.port].shape[axis_];
    }

    bool carriesMarker(const std::vector<PortAxis>& marked) const {
        static const Size marker = Size::named("\x01");
        std::vector<Fact> changed;
        changed.reserve(marked.size());
        std::vector<const Fact*> inputs = inputs_;
        for (const auto [port, axis] : marked) {
            changed.push_back({static_cast<const TensorType&>(*inputs_[port])});
            changed.back().shape[axis] = marker;
            inputs[port] = &changed.back();
        }
        const CheckedNode& checked = inference_.checked(output_.slot);
        const std::optional<Size> found = sizeWith(checked, inputs);
        if (found || !checked.ownsWeights) return found == marker;
        // A layer's weights need a number there.
        for (size_t k = 0; k < marked.size(); ++k) changed[k].shape[marked[k].axis] = size_ * 2;
        return sizeWith(checked, inputs) == size_ * 2;
    }

    const Graph& graph_;
    const Inference& inference_;
    Source output_;
    int axis_;
    Size size_;
    std::vector<const Fact*> inputs_;
};

std::vector<PortAxis> sizesAtFault(const Problem& problem) {
    if (!problem.clash) return problem.size ? std::vector{*problem.size} : std::vector<PortAxis>();
    return {{problem.clash->first.port, problem.clash->first.axis},
            {problem.clash->second.port, problem.clash->second.axis}};
}

struct Output {
    Place place;
    int port = 0;
};

Output sourceOf(const NodeAt& at, const Place& place, size_t port) {
    const Source source = at.graph.sources(at.slot)[port];
    return {{place.entries, source.slot}, source.port};
}

/// The same tensor on the other side of a block's port, if the node is at one.
std::optional<Output> acrossPort(const Graph& model, const Inference& inference, const Output& output) {
    const Place& place = output.place;
    const NodeAt at = *nodeAt(model, inference, place);
    if (at.checked().is(Role::Block)) {
        const int last = static_cast<int>(at.inference.uses(at.slot).size()) - 1;
        return Output{place.within(last, at.checked().bodies[0]->outputs[output.port])};
    }
    if (!at.checked().is(Role::Input) || place.entries.empty()) return std::nullopt;
    const NodeAt holder = *nodeAt(model, inference, place.holder());
    const Block& block = *at.inference.scope().block;
    const size_t index = std::ranges::find(block.inputs, at.slot) - block.inputs.begin();
    if (holder.checked().is(Role::If)) return sourceOf(holder, place.holder(), index + 1);
    if (!holder.checked().is(Role::Block)) return std::nullopt;
    const int copy = place.entries.back().use;
    if (copy > 0 && index < block.outputs.size()) return Output{place.holder().within(copy - 1, block.outputs[index])};
    return sourceOf(holder, place.holder(), index);
}

}  // namespace

Origin originOf(const Graph& model, const Inference& inference, Place place, int port, int axis) {
    for (Output output{std::move(place), port};;) {
        if (const auto across = acrossPort(model, inference, output)) {
            output = *across;
            continue;
        }
        const NodeAt at = *nodeAt(model, inference, output.place);
        if (at.graph.sources(at.slot).empty() || usesBlocks(at.checked().op->role)) return {output.place};
        const Questioner questioner(at.graph, at.inference, {at.slot, output.port}, axis);
        const auto passed = questioner.passedOn();
        if (!passed) return {output.place, questioner.decidingAttributes()};
        output = sourceOf(at, output.place, passed->port);
        axis = passed->axis;
    }
}

std::vector<Origin> originsOf(const Graph& model, const Inference& inference, const Place& place,
                              const Problem& problem) {
    std::vector<Origin> origins;
    for (const auto [port, axis] : sizesAtFault(problem)) {
        const Output source = sourceOf(*nodeAt(model, inference, place), place, port);
        origins.push_back(originOf(model, inference, source.place, source.port, axis));
    }
    return origins;
}

std::string describeWithOrigins(const Graph& model, const Inference& inference, const Place& place,
                                const Problem& problem) {
    const NodeAt at = *nodeAt(model, inference, place);
    std::string text = at.describe(problem);
    const std::vector<PortAxis> sizes = sizesAtFault(problem);
    for (size_t k = 0; const Origin& origin : originsOf(model, inference, place, problem)) {
        const Size& size = at.inference.fact(at.graph.sources(at.slot)[sizes[k].port])->shape[sizes[k].axis];
        const std::string attributes =
            origin.attributes.empty() ? "" : fmt::format("the {} of ", fmt::join(origin.attributes, " and "));
        const NodeAt maker = *nodeAt(model, inference, origin.place);
        text += fmt::format("{}{}{} from {}{} {}", k == 0 ? "\n  " : ", ", toString(size), k == 0 ? " comes" : "",
                            attributes, maker.node().op, quote(maker.path()));
        ++k;
    }
    return sizes.empty() ? text : text + ".";
}

}  // namespace sw
