#include "core/formats/onnx/hints.h"

#include <algorithm>
#include <utility>

#include "core/formats/onnx/remembered.h"
#include "core/io/json.h"
#include "core/tensor/error.h"

namespace sw::onnx {
namespace {

constexpr std::string_view hintsKey = "shapewire";

std::vector<std::string> textsOf(const Value& list) {
    std::vector<std::string> texts;
    for (const Value& text : listOf(list)) texts.push_back(text.isText() ? text.text() : "");
    return texts;
}

Hints parseHints(const Fields& all) {
    Hints hints;
    for (const auto& [first, entry] : fieldsOf(all["nodes"])) {
        const Fields& node = fieldsOf(entry);
        if (node["op"].isText())
            hints.nodes[first] = {node["op"].text(), fieldsOf(node["attrs"]), textsOf(node["inputs"]),
                                  textsOf(node["outputs"])};
    }
    for (const auto& [name, attrs] : fieldsOf(all["sources"])) hints.sources[name] = fieldsOf(attrs);
    for (const std::string& name : textsOf(all["copies"])) hints.copies.insert(name);
    hints.turningNodes = textsOf(all["turning"]);
    hints.unturnedAttributes = fieldsOf(all["unturned"]);
    return hints;
}

/// Pairs the tensors of a fragment with a model's, from the results backwards.
class FragmentMatcher {
public:
    FragmentMatcher(const NodeHint& hint, const ModelIndex& index) : index_(index), actual_{{"", ""}} {
        for (int port = 0; const std::string& name : hint.inputs) actual_[Fragment::inputName(port++)] = name;
    }

    bool pair(const std::vector<std::string>& own, const std::vector<std::string>& actual) {
        return std::ranges::equal(own, actual, [&](const std::string& a, const std::string& b) {
            return actual_.try_emplace(a, b).first->second == b;
        });
    }

    bool matches(const Operation& expected) {
        const auto output =
            std::ranges::find_if(expected.outputs, [&](const std::string& name) { return actual_.contains(name); });
        const Operation* found = output == expected.outputs.end() ? nullptr : index_[actual_[*output]].producer;
        if (!found || !isStandardDomain(found->domain) || found->type != expected.type) return false;
        if (found->attributes != expected.attributes || found->data != expected.data) return false;
        if (!seen_.insert(found).second || !pair(expected.outputs, found->outputs) ||
            !pair(expected.inputs, found->inputs))
            return false;
        match.operations.push_back(found);
        for (const std::string& name : found->inputs) ++uses_[name];
        return true;
    }

    bool matches(const std::string& constant, const Tensor& data) {
        const std::string& name = actual_[constant];
        const ModelIndex::Entry& entry = index_[name];
        const bool mayBeOverridden = entry.input && index_.model.irVersion >= firstIrWithPrivateInitializers;
        if (!entry.initializer || mayBeOverridden || entry.initializer->header["dtype"] != toString(data.dtype()))
            return false;
        match.initializers.insert(match.initializers.end(), std::exchange(uses_[name], 0), name);
        return entry.initializer->data == data;
    }

    bool isPrivate(const std::string& name) { return uses_[name] == index_[name].uses; }

    Match match;

private:
    const ModelIndex& index_;
    std::map<std::string, std::string> actual_;
    std::map<std::string, int> uses_;
    std::set<const Operation*> seen_;
};

}  // namespace

Hints takeHints(Fields& notes) {
    Fields metadata = fieldsOf(notes["metadata"]);
    const Value text = metadata[hintsKey];
    if (text.isNull()) return {};
    metadata.erase(hintsKey);
    notes.set("metadata", metadata);
    if (metadata.empty()) notes.erase("metadata");
    try {
        return parseHints(fieldsOf(parseJson(text.text())));
    } catch (const Error&) {
        return {};
    }
}

void putHints(const Hints& hints, Fields& notes) {
    Fields nodes;
    for (const auto& [first, node] : hints.nodes) {
        nodes.append(
            first, Fields{{"op", node.op}, {"attrs", node.attrs}, {"inputs", node.inputs}, {"outputs", node.outputs}});
    }
    Fields sources;
    for (const auto& [name, attrs] : hints.sources) sources.append(name, attrs);
    Fields all;
    if (!nodes.empty()) all.append("nodes", std::move(nodes));
    if (!sources.empty()) all.append("sources", std::move(sources));
    if (!hints.copies.empty()) all.append("copies", Value::List(hints.copies.begin(), hints.copies.end()));
    if (!hints.unturnedAttributes.empty()) {
        all.append("turning", hints.turningNodes);
        all.append("unturned", hints.unturnedAttributes);
    }
    if (!all.empty())
        notes.set("metadata", merged(fieldsOf(notes["metadata"]), {{std::string(hintsKey), toJson(all)}}));
}

Fields hintedAttributes(const Fields& attrs, bool isInput) {
    // Never `file`: a model is not to make us read files outside its folder.
    return isInput ? pick(attrs, {"values", "fill", "range", "seed", "scale", "zero_point", "layout", "fit",
                                  "channel_order", "mean", "std"})
                   : pick(attrs, {"scale", "zero_point"});
}

std::optional<Match> matchFragment(const Fragment& fragment, const NodeHint& hint, const ModelIndex& index) {
    FragmentMatcher matcher(hint, index);
    if (!matcher.pair(fragment.results, hint.outputs)) return std::nullopt;
    for (size_t k = fragment.operations.size(); k-- > 0;) {
        if (!matcher.matches(fragment.operations[k])) return std::nullopt;
    }
    for (const Operation* operation : matcher.match.operations) {
        for (const std::string& name : operation->outputs) {
            if (std::ranges::count(hint.outputs, name) == 0 && !matcher.isPrivate(name)) return std::nullopt;
        }
    }
    for (const auto& [name, data] : fragment.constants) {
        if (!matcher.matches(name, data)) return std::nullopt;
    }
    return std::move(matcher.match);
}

}  // namespace sw::onnx
