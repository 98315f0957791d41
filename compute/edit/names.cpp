#include "compute/edit/names.h"

#include <algorithm>

#include "compute/session/placeholders.h"
#include "core/formats/kit/tensor_names.h"
#include "core/formats/source_model.h"
#include "core/ops/spelling.h"
#include "core/rewrite/rewriter.h"
#include "core/tensor/error.h"

namespace sw::surgery {
namespace {

/// Calls `visit` with each name of each value.
void forEachName(const Graph& model, const Inference& inference,
                 const std::function<void(std::string name, const NamedValue&)>& visit) {
    forEachNode(model, inference, NodeOrder::File, [&](const Place& place, const NodeAt& at) {
        for (int port = 0; port < std::max(at.checked().outputCount, 1); ++port) {
            visit(nameOf({at.path(), port}), {place, port});
            const Wire value{at.node().id, port};
            for (std::string& alias : aliasesOf(at.node())) visit(std::move(alias), {place, port, true});
            // A block's own ids say nothing by themselves, since each use has them.
            if (std::string foreign = foreignNameOf(at.graph, value);
                foreign != nameOf(value) || (isImported(model) && !at.checked().isPort()))
                visit(std::move(foreign), {place, port, true});
        }
    });
}

std::vector<NamedValue> valuesNamed(const Graph& model, const Inference& inference, const std::string& name) {
    if (model.find(name)) return {{model.slotOf(name)}};
    std::vector<NamedValue> found;
    forEachName(model, inference, [&](const std::string& each, const NamedValue& value) {
        if (each == name) found.push_back(value);
    });
    if (!std::ranges::all_of(found, &NamedValue::isForeign))
        std::erase_if(found, [](const NamedValue& value) { return value.isForeign; });
    return found;
}

}  // namespace

std::string suggestion(std::string_view typed, const std::vector<std::string>& candidates) {
    if (candidates.empty()) return {};
    return fmt::format(". Did you mean {}?", quote(nearestWord(typed, {candidates.begin(), candidates.end()})));
}

NamedValue findValue(const Graph& model, const Inference& inference, const std::string& name) {
    const std::vector<NamedValue> found = valuesNamed(model, inference, name);
    if (found.size() == 1) return found[0];
    if (found.size() > 1)
        throw Error("{} values are called {}. Name one by its path, such as {}", found.size(), quote(name),
                    quote(nodeAt(model, inference, found[0].place)->path()));
    std::vector<std::string> names;
    forEachName(model, inference, [&](std::string each, const NamedValue&) { names.push_back(std::move(each)); });
    throw Error("the model has no node or tensor {}{}", quote(name), suggestion(name, names));
}

bool isValueName(const Graph& model, const std::string& name) {
    return !valuesNamed(model, Inference(model), name).empty();
}

Slot findPort(const Graph& model, Role role, const std::string& name, std::string_view owner) {
    std::vector<std::string> ids;
    for (const Slot slot : nodesWithRole(model, role)) {
        if (model.idOf(slot) == name) return slot;
        ids.push_back(model.idOf(slot));
    }
    for (const Slot slot : nodesWithRole(model, role))
        if (std::ranges::count(aliasesOf(*model.node(slot)), name) > 0) return slot;
    throw Error("{} has no {} {}{}", owner, role == Role::Input ? "input" : "output", quote(name),
                suggestion(name, ids));
}

}  // namespace sw::surgery
