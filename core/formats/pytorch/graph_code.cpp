#include "core/formats/pytorch/graph_code.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <ranges>

#include "core/formats/onnx/remembered.h"
#include "core/formats/pytorch/rules.h"
#include "core/ops/constants.h"
#include "core/tensor/error.h"

namespace sw::pytorch {
namespace {

/// A layer's weights train. So does any other initializer of an imported model, unless it is a mask or a setting.
bool isTrainable(const NodeAt& at, bool isImported) {
    const Fact* fact = at.inference.fact({at.slot});
    if (!at.checked().is(Role::Constant) || !fact || !isFloat(fact->dtype) || byteSize(fact->dtype) < 2) return false;
    if (at.checked().ownsWeights) return true;
    bool isWeight = isImported && !onnx::rememberedOf(at.node().extras).find("attribute");
    for (const Slot reader : at.graph.consumers(at.slot)) {
        const CheckedNode& checked = at.inference.checked(reader);
        const auto port =
            std::ranges::find(at.graph.sources(reader), at.slot, &Source::slot) - at.graph.sources(reader).begin();
        if (checked.inputs.ports[port].wiring != Wiring::Never) return false;
        isWeight = isWeight || (port > 0 && (checked.op->family == Family::Layer || checked.op->name == "bias_add"));
    }
    if (!isWeight || elementCount(fact->shape) == 1 || elementCount(fact->shape) == 0) return false;
    const Tensor data = constantData(at.checked());
    constexpr int64_t mostLookedAt = 1 << 16;
    for (int64_t i = 0; i < std::min(data.count(), mostLookedAt); ++i)
        if (!(std::abs(data.at(i).real()) < 6e4)) return false;
    return true;
}

bool holdsWeights(const Inference& inference, Slot slot) {
    return trainingOf(inference, slot) != Training::NoWeights;
}

std::string sizeNameOf(const std::string& input, const Fact& fact, int axis, bool isOnly) {
    const std::string_view role = toString(fact.roles[axis]);
    return fmt::format("{}_{}", isOnly ? "in" : input,
                       !role.empty()             ? std::string(role)
                       : axis + 1 == fact.rank() ? "features"
                                                 : fmt::format("size_{}", axis));
}

}  // namespace

std::string keyOf(Source value) {
    return fmt::format("{}.{}", value.slot, value.port);
}

std::string keyOfSize(Source value, int axis) {
    return fmt::format("#{}.{}", keyOf(value), axis);
}

GraphCode::GraphCode(const Graph& graph, const Inference& inference, UsePath path, bool callerVaries,
                     ExportContext& context)
    : graph_(graph),
      inference_(inference),
      path_(std::move(path)),
      context_(context),
      facts_(graph, inference, callerVaries),
      outline_(facts_.varies() ? Outline() : Outline(graph, inference)),
      ranks_(graph.slotCount()),
      isTrainable_(graph.slotCount()),
      learns_(graph.slotCount()) {
    std::vector<Slot> order = inference.topology().order;
    std::ranges::stable_partition(order, [&](Slot slot) { return inference.checked(slot).is(Role::Input); });
    for (int rank = 0; const Slot slot : order) {
        const CheckedNode& checked = inference.checked(slot);
        ranks_[slot] = rank++;
        isTrainable_[slot] = isTrainable({graph, inference, slot}, context.isImported);
        learns_[slot] = isTrainable_[slot] || checked.is(Role::Input) || !checked.bodies.empty() ||
                        (!checked.is(Role::ShapeOf) && std::ranges::any_of(graph.sources(slot), [&](Source source) {
                            return source.slot != noSlot && learns_[source.slot];
                        }));
        for (GroupId group = outline_.groupOf(slot); group != noGroup && holdsWeights(inference, slot);
             group = outline_[group].parent)
            openGroups_.insert(group);
        for (int port = 0; const Fact* fact = facts_.fact({slot, port}); ++port)
            for (int axis = 0; axis < fact->rank() && !fact->items; ++axis)
                if (const auto name = fact->shape[axis].name())
                    sizeSources_.try_emplace(*name, SizeSource{{slot, port}, axis});
    }
}

ClassCode GraphCode::finish() {
    const Block* block = inference_.scope().block;
    for (const Slot slot : graph_.nodeSlots()) {
        if (inference_.checked(slot).is(Role::Output)) {
            plan_.body.outputs.push_back(NodeCode(*this, slot).input(0));
            readIn_[keyOf(graph_.sources(slot)[0])] = {};
        }
        if (!inference_.checked(slot).is(Role::Input)) continue;
        const Fact* fact = inference_.fact({slot});
        for (int axis = 0; block && fact && axis < fact->rank(); ++axis)
            plan_.sizeNames[keysIn(inputSizeName({static_cast<int>(plan_.body.inputs.size()), axis}),
                                   Mark::InputSize)[0]] =
                sizeNameOf(graph_.idOf(slot), *fact, axis, block->inputs.size() == 1);
        plan_.body.inputs.emplace_back(keyOf({slot}), graph_.idOf(slot));
    }
    std::vector<Slot> order = inference_.topology().order;
    std::ranges::sort(order, std::greater(), [&](Slot slot) { return ranks_[slot]; });
    for (const Slot slot : order) {
        addSizes(slot);
        if (inference_.checked(slot).isPort()) continue;
        try {
            addNode(slot);
        } catch (const Refusal&) {
            throw;
        } catch (const Error& error) {
            throw Refusal(Error("{} {} has no PyTorch form: {}", graph_.node(slot)->op,
                                quote(inference_.pathOf(graph_, slot)), error.what()));
        }
    }
    std::ranges::reverse(plan_.body.statements);
    plan_.outline = &outline_;
    plan_.params = graph_.params();
    plan_.isModel = !block;
    return writeClass(std::move(plan_), context_.classes);
}

void GraphCode::addNode(Slot slot) {
    Statement statement{.name = nameOf(slot), .groups = groupsOf(slot)};
    for (int port = 0; port < inference_.checked(slot).outputCount; ++port)
        statement.targets.push_back(keyOf({slot, port}));
    const bool isRead =
        std::ranges::any_of(statement.targets, [&](const std::string& key) { return readIn_.contains(key); });
    // A layer that reaches no output still has its place among the trained weights.
    if (!isRead && !holdsWeights(inference_, slot)) return;
    NodeCode node(*this, slot);
    statement.code = codeFor(node);
    node.fixUnwrittenParams();
    statement.members = keysIn(statement.code, Mark::Member);
    statement.targets.resize(std::min(statement.targets.size(), node.givenCount()));
    statement.isAlias = statement.members.size() == 1 && statement.code == markOf(Mark::Member, statement.members[0]);
    if (statement.isAlias && isRead && !inference_.checked(slot).ownsWeights)
        statement.groups = readIn_.at(statement.targets[0]);
    if (!isRead) statement.code.clear();
    add(std::move(statement));
}

void GraphCode::addSizes(Slot slot) {
    for (int port = 0; const Fact* fact = facts_.fact({slot, port}); ++port) {
        for (int axis = fact->rank(); axis-- > 0;) {
            const std::string key = keyOfSize({slot, port}, axis);
            if (!readIn_.contains(key)) continue;
            const std::string name = *fact->shape[axis].name();
            add({.targets = {key},
                 .code = fmt::format("{}.shape[{}]", markOf(Mark::Value, keyOf({slot, port})), axis),
                 .name = name[0] == '#' || isKnownAhead(fact->shape[axis]) ? "size" : name,
                 .groups = groupsOf(slot)});
        }
    }
}

void GraphCode::add(Statement statement) {
    for (const std::string& key : keysIn(statement.code, Mark::Value)) {
        std::vector<GroupId>& shared = readIn_.try_emplace(key, statement.groups).first->second;
        shared.erase(std::ranges::mismatch(shared, statement.groups).in1, shared.end());
    }
    plan_.body.statements.push_back(std::move(statement));
}

std::vector<GroupId> GraphCode::groupsOf(Slot slot) const {
    std::vector<GroupId> groups;
    for (GroupId group = outline_.groupOf(slot); group != wholeGraph && !inference_.checked(slot).isPort();
         group = outline_[group].parent)
        if (!openGroups_.contains(group)) groups.insert(groups.begin(), group);
    return groups;
}

std::string GraphCode::nameOf(Slot slot) const {
    if (!context_.isImported) return graph_.idOf(slot);
    // Exporters number their nodes through the whole model, which would make like layers differ.
    std::string name = outline_.nameOf(graph_, slot);
    name.erase(0, name.starts_with("node_") ? 5 : name.rfind('/') + 1);
    if (const size_t last = name.find_last_not_of("0123456789"); last != std::string::npos && name[last] == '_')
        name.resize(last);
    std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::tolower(c); });
    return name.empty() ? graph_.node(slot)->op : name;
}

}  // namespace sw::pytorch
