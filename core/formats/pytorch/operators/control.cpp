#include <fmt/format.h>

#include <algorithm>

#include "core/formats/pytorch/classes.h"
#include "core/formats/pytorch/rules.h"
#include "core/formats/pytorch/symbolic_facts.h"

// Uses of blocks, and the sequences that loops carry, which are Python's lists.
namespace sw::pytorch {
namespace {

std::string blockCode(NodeCode& node) {
    const size_t copies = node.at.inference.uses(node.at.slot).size();
    const bool isListed = copies > 1 || node.at.node().attrs["repeat"].isText();
    std::vector<StoredTensor> tensors;
    Texts constructors;
    for (size_t copy = 0; copy < copies; ++copy)
        constructors.push_back(node.useOf(copy, 0, isListed ? std::to_string(copy) : "", tensors));
    if (!isListed) return call(node.member(Member::Module, constructors[0], tensors), node.inputs());
    const bool areAlike =
        std::count(constructors.begin() + 1, constructors.end(), constructors.back()) + 1 == std::ssize(constructors);
    // A single copy that changes its input's shape does not tell what a second would be.
    const bool isTold = copies > 1 || (node.result() && node.factIfKnown(0) &&
                                       node.at.inference.fact({node.at.slot})->shape == node.at.inputFacts()[0]->shape);
    const std::string count = areAlike && isTold && isExpression(node.at, node.at.node().attrs["repeat"])
                                  ? grouped(node.number("repeat"))
                                  : "";
    const std::string all =
        node.member(Member::Module, sequenceOf(constructors, node.inputCount() == 1, count), tensors);
    if (node.inputCount() == 1) return call(all, node.inputs());
    const int carried = node.at.checked().outputCount;
    // A carried value that nothing reads afterwards still goes from copy to copy, so they travel as a tuple.
    if (carried > 1) return call("run_copies", {all, listOf(node.inputs(0, carried)), listOf(node.inputs(carried))});
    return fmt::format("{0} = {1}\nfor block in {2}:\n    {0} = {3}", markOf(Mark::Targets), node.input(0), all,
                       call("block", {markOf(Mark::Targets), joined(node.inputs(1))}));
}

std::string branchCode(NodeCode& node) {
    std::vector<StoredTensor> tensors;
    Texts entries;
    Texts names;
    for (size_t k = 0; const char* name : {"then", "else"}) {
        if (node.at.inference.uses(node.at.slot)[k++].isTaken) {
            names.push_back(quote(name));
            entries.push_back(names.back() + ": " + node.useOf(k - 1, 1, name, tensors));
        }
    }
    const std::string branches =
        node.member(Member::Module, call("nn.ModuleDict", {"{" + joined(entries) + "}"}), tensors);
    const std::string chosen =
        names.size() == 1 ? names[0] : fmt::format("{} if {} else {}", names[0], node.input(0), names[1]);
    return call(branches + "[" + chosen + "]", node.inputs(1));
}

std::string bodyOf(NodeCode& node) {
    std::vector<StoredTensor> tensors;
    const std::string constructor = node.useOf(0, 0, "", tensors);
    return node.member(Member::Module, constructor, tensors);
}

std::string unpackedIfSingle(const NodeCode& node, const std::string& tuple) {
    return node.at.checked().outputCount == 1 ? tuple + "[0]" : tuple;
}

std::string loopCode(NodeCode& node) {
    const int others = 2 + static_cast<int>(node.attrs.integer("carried"));
    return unpackedIfSingle(node, call("run_loop", {bodyOf(node), node.input(0), node.input(1),
                                                    listOf(node.inputs(2, others)), listOf(node.inputs(others))}));
}

std::string scanCode(NodeCode& node) {
    for (const char* name : {"input_axes", "output_axes", "reversed_inputs", "reversed_outputs"})
        if (std::ranges::any_of(node.attrs.integers(name), [](int64_t entry) { return entry != 0; }))
            throw Error("it has {}", quote(name));
    const auto carried = static_cast<int>(node.attrs.integer("carried"));
    const int others = carried + static_cast<int>(node.attrs.integer("scanned"));
    return unpackedIfSingle(
        node, call("run_scan", {bodyOf(node), listOf(node.inputs(0, carried)), listOf(node.inputs(carried, others)),
                                listOf(node.inputs(others))}));
}

std::string splitSequenceCode(NodeCode& node) {
    const std::string axis = node.number("axis");
    if (!node.attrs.has("sizes"))
        return node.attrs.boolean("keep_dims") ? method(node.input(0), "split", {"1", axis})
                                               : method(node.input(0), "unbind", {axis});
    const bool isOneSize = node.attrs.isWired("sizes") && node.fact(node.portOf("sizes")).rank() == 0;
    return method(node.input(0), "split", {isOneSize ? node.number("sizes") : node.list("sizes"), axis});
}

std::string sequenceCode(NodeCode& node) {
    const std::string& mode = node.attrs.word("mode");
    const std::string items = node.input(0);
    const std::string position = node.number("position");
    const bool isOptional = node.factIfKnown(0) && node.fact(0).items && node.fact(0).items->isOptional;
    if (mode == "make" || mode == "optional") return listOf(node.inputs());
    if (mode == "split") return call("list", {splitSequenceCode(node)});
    if (mode == "join")
        return call(node.attrs.boolean("stack") ? "torch.stack" : "torch.cat", {items, node.number("axis")});
    if (mode == "at") return fmt::format("{}[{}]", items, position.empty() ? "-1" : position);
    if (mode == "length") return call("torch.tensor", {call("len", {items}), NodeCode::device()});
    if (mode == "has")
        return call("torch.tensor",
                    {isOptional ? call("bool", {items}) : literal(node.isWired(0)), NodeCode::device()});
    if (mode == "get") return isOptional ? items + "[0]" : items;
    if (mode == "insert")
        return position.empty() ? fmt::format("[*{}, {}]", items, node.input(1))
                                : fmt::format("[*{0}[:{1}], {2}, *{0}[{1}:]]", items, position, node.input(1));
    return position.empty() ? items + "[:-1]" : fmt::format("{0}[:{1}] + {0}[{1}:][1:]", items, position);
}

}  // namespace

void addControlRules(Rules& rules) {
    rules["block"] = blockCode;
    rules["if"] = branchCode;
    rules["loop"] = loopCode;
    rules["scan"] = scanCode;
    rules["sequence"] = sequenceCode;
}

}  // namespace sw::pytorch
