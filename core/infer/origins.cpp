#include "core/infer/origins.h"

#include <fmt/format.h>

#include <algorithm>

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
        const Node& node = *graph_.node(output_.slot);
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
        const std::vector<Fact> outputs = applyRule(checked, inputs).outputs;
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
        return sizeWith(inference_.checked(output_.slot), inputs) == marker;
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

}  // namespace

Origin originOf(const Graph& graph, const Inference& inference, Source source, int axis) {
    while (!graph.sources(source.slot).empty()) {
        const Questioner questioner(graph, inference, source, axis);
        const auto passed = questioner.passedOn();
        if (!passed) return {source.slot, questioner.decidingAttributes()};
        source = graph.sources(source.slot)[passed->port];
        axis = passed->axis;
    }
    return {source.slot};
}

std::vector<Origin> originsOf(const Graph& graph, const Inference& inference, Slot slot, const Problem& problem) {
    std::vector<Origin> origins;
    for (const auto [port, axis] : sizesAtFault(problem))
        origins.push_back(originOf(graph, inference, graph.sources(slot)[port], axis));
    return origins;
}

std::string describeWithOrigins(const Graph& graph, const Inference& inference, Slot slot, const Problem& problem) {
    std::string text = describe(*graph.node(slot), problem);
    const std::vector<PortAxis> sizes = sizesAtFault(problem);
    for (size_t k = 0; const Origin& origin : originsOf(graph, inference, slot, problem)) {
        const Size& size = inference.fact(graph.sources(slot)[sizes[k].port])->shape[sizes[k].axis];
        const std::string attributes =
            origin.attributes.empty() ? "" : fmt::format("the {} of ", fmt::join(origin.attributes, " and "));
        text += fmt::format("{}{}{} from {}{} {}", k == 0 ? "\n  " : ", ", toString(size), k == 0 ? " comes" : "",
                            attributes, graph.node(origin.slot)->op, quote(graph.idOf(origin.slot)));
        ++k;
    }
    return sizes.empty() ? text : text + ".";
}

}  // namespace sw
