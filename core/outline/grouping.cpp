#include "core/outline/grouping.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <set>
#include <utility>

#include <numeric>
#include "core/outline/structure.h"

namespace sw {
namespace {

/// So many boxes can be read at once.
constexpr int mostBoxes = 30;
/// Deeper scopes are taken for part of a node's name.
constexpr size_t deepestScope = 32;

/// Grows a tree from the scopes, and prunes it until it reads well.
class Grouper {
public:
    Grouper(const Graph& graph, const Inference& inference)
        : graph_(graph),
          inference_(inference),
          hasher_(graph, inference),
          groupOf_(graph.slotCount(), noGroup),
          ranks_(graph.slotCount()),
          names_(graph.slotCount()) {
        for (int rank = 0; const Slot slot : inference.topology().order) ranks_[slot] = rank++;
    }

    Grouping finish() {
        plantScopes();
        liftSharedNodes();
        placeTheRest();
        prune(wholeGraph);
        dropWrappers();
        gatherLooseNodes();
        findRuns(wholeGraph);
        for (const GroupId child : tree_[wholeGraph].children)
            if (tree_[child].isRun) adoptPorts(child);
        Grouping grouping;
        copy(wholeGraph, noGroup, grouping.groups);
        grouping.names = std::move(names_);
        return grouping;
    }

private:
    bool isPort(Slot slot) const { return inference_.checked(slot).isPort(); }

    int principalsIn(const std::vector<Slot>& nodes) const {
        return static_cast<int>(std::ranges::count_if(nodes, [&](Slot slot) { return isPrincipal(inference_, slot); }));
    }

    std::vector<Slot> within(GroupId group) const {
        std::vector<Slot> nodes = tree_[group].nodes;
        for (const GroupId child : tree_[group].children) std::ranges::copy(within(child), std::back_inserter(nodes));
        return nodes;
    }

    int boxesIn(GroupId group) const {
        return principalsIn(tree_[group].nodes) + static_cast<int>(tree_[group].children.size());
    }

    GroupId addGroup(GroupId parent, std::string name, std::string kind = {}) {
        tree_.push_back({.name = std::move(name), .kind = std::move(kind), .parent = parent});
        return tree_[parent].children.emplace_back(static_cast<GroupId>(tree_.size()) - 1);
    }

    void plantScopes() {
        std::vector<std::vector<ExporterScope>> scopes(graph_.slotCount());
        std::vector<Slot> scoped;
        for (const Slot slot : inference_.topology().order) {
            if (isPrincipal(inference_, slot)) scopes[slot] = scopesOf(*graph_.node(slot));
            if (!scopes[slot].empty()) scoped.push_back(slot);
        }
        const bool hasScopes = 2 * std::ssize(scoped) >= principalsIn(inference_.topology().order);
        if (!hasScopes) scopes = scopesFromRepeats(graph_, inference_, hasher_);
        std::map<std::pair<GroupId, std::string>, GroupId> known;
        for (const Slot slot : inference_.topology().order) {
            const std::string& id = graph_.idOf(slot);
            if (hasScopes && !isPort(slot)) names_[slot] = id.substr(id.starts_with("node_") ? 5 : id.rfind('/') + 1);
            for (const ExporterScope& scope : scopes[slot] | std::views::take(deepestScope)) {
                const GroupId parent = std::max(groupOf_[slot], wholeGraph);
                const auto [child, isNew] = known.try_emplace({parent, scope.name});
                if (isNew) child->second = addGroup(parent, scope.name, scope.kind);
                groupOf_[slot] = child->second;
            }
        }
    }

    GroupId commonGroup(GroupId a, GroupId b) const {
        if (a == noGroup || b == noGroup) return std::max(a, b);
        // So far, a group comes after its parent.
        while (a != b) (a > b ? a : b) = tree_[std::max(a, b)].parent;
        return a;
    }

    /// Where every layer prepares the same mask, an exporter keeps the first layer's copy for all. It belongs to none.
    void liftSharedNodes() {
        std::set<Slot> lifted;
        std::set<GroupId> liftedFrom;
        for (const Slot slot : std::views::reverse(inference_.topology().order)) {
            const GroupId own = groupOf_[slot];
            const std::vector<Slot>& readers = graph_.consumers(slot);
            if (own == noGroup || readers.empty()) continue;
            std::set<GroupId> groups;
            for (const Slot reader : readers) groups.insert(groupOf_[reader]);
            const bool servesTwins =
                groups.size() > 1 && groups.contains(own) && std::ranges::all_of(groups, [&](GroupId group) {
                    return group != noGroup && tree_[group].name == tree_[own].name &&
                           tree_[group].kind == tree_[own].kind;
                });
            const bool servesLifted =
                std::ranges::all_of(readers, [&](Slot reader) { return lifted.contains(reader); }) &&
                liftedFrom.contains(own);
            if (!servesTwins && !servesLifted) continue;
            lifted.insert(slot);
            liftedFrom.insert(own);
            groupOf_[slot] = std::accumulate(groups.begin(), groups.end(), own,
                                             [&](GroupId a, GroupId b) { return commonGroup(a, b); });
        }
    }

    /// A node without a scope joins the nodes that it serves, or at the end of the model those that it reads.
    void placeTheRest() {
        for (const Slot slot : std::views::reverse(inference_.topology().order)) {
            GroupId& group = groupOf_[slot];
            if (isPort(slot)) {
                group = wholeGraph;
            } else if (group == noGroup) {
                for (const Slot reader : graph_.consumers(slot))
                    if (!isPort(reader)) group = commonGroup(group, groupOf_[reader]);
                const Slot source = graph_.sources(slot).empty() ? noSlot : graph_.sources(slot)[0].slot;
                const bool followsSource = group == noGroup || (!isPrincipal(inference_, slot) &&
                                                                inference_.dependence(slot) == Dependence::Data);
                if (followsSource && source != noSlot && groupOf_[source] != noGroup) group = groupOf_[source];
                group = std::max(group, wholeGraph);
            }
        }
        for (const Slot slot : inference_.topology().order) tree_[groupOf_[slot]].nodes.push_back(slot);
    }

    /// Hands a group's contents to its parent.
    void dissolve(GroupId group) {
        Group& parent = tree_[tree_[group].parent];
        std::ranges::copy(tree_[group].nodes, std::back_inserter(parent.nodes));
        const auto place = parent.children.erase(std::ranges::find(parent.children, group));
        parent.children.insert(place, tree_[group].children.begin(), tree_[group].children.end());
        for (const GroupId child : tree_[group].children) tree_[child].parent = tree_[group].parent;
    }

    /// A group of one box is that box, under the group's name.
    void prune(GroupId group) {
        for (const GroupId child : std::vector(tree_[group].children)) {
            prune(child);
            if (boxesIn(child) > 1) continue;
            const Group& lone = tree_[child];
            for (const GroupId inner : lone.children)
                tree_[inner].name = lone.name + (tree_[inner].name.size() <= 2 ? "." + tree_[inner].name : "");
            for (const Slot slot : lone.nodes)
                if (isPrincipal(inference_, slot)) names_[slot] = lone.name;

            dissolve(child);
        }
    }

    void dropWrappers() {
        const int all = principalsIn(inference_.topology().order);
        const auto wraps = [&](GroupId child) {
            const auto groups = std::ssize(tree_[wholeGraph].children) + std::ssize(tree_[child].children);
            const int held = principalsIn(within(child));
            return held == all || (5 * held >= 4 * all && !tree_[child].children.empty() && groups <= 3 * mostBoxes);
        };
        while (true) {
            const auto wrapper = std::ranges::find_if(tree_[wholeGraph].children, wraps);
            if (wrapper == tree_[wholeGraph].children.end()) return;
            for (const GroupId inner : tree_[*wrapper].children)
                if (std::isdigit(static_cast<unsigned char>(tree_[inner].name[0])) != 0)
                    tree_[inner].name.insert(0, tree_[*wrapper].name + ".");
            dissolve(*wrapper);
        }
    }

    /// Nodes that the model's own code runs between its modules, as to prepare a mask, become groups too.
    void gatherLooseNodes() {
        constexpr int leastGathered = 4;
        if (tree_[wholeGraph].children.empty()) return;
        std::set<Slot> loose;
        for (const Slot slot : tree_[wholeGraph].nodes)
            if (isPrincipal(inference_, slot)) loose.insert(slot);
        std::map<Slot, GroupId> gathered;
        while (!loose.empty()) {
            std::vector<Slot> part{loose.extract(loose.begin()).value()};
            std::string input;
            for (size_t k = 0; k < part.size(); ++k) {
                std::vector<Slot> neighbours = graph_.consumers(part[k]);
                for (const Source& source : graph_.sources(part[k])) {
                    neighbours.push_back(source.slot);
                    if (input.empty() && graph_.node(source.slot) && isPort(source.slot))
                        input = graph_.idOf(source.slot);
                }
                std::ranges::copy_if(neighbours, std::back_inserter(part),
                                     [&](Slot slot) { return loose.erase(slot) > 0; });
            }
            if (std::ssize(part) < leastGathered) continue;
            const Slot last = std::ranges::max(part, {}, [&](Slot slot) { return ranks_[slot]; });
            const GroupId group = addGroup(
                wholeGraph,
                !input.empty() ? "from " + input : "to " + (names_[last].empty() ? graph_.idOf(last) : names_[last]));
            for (const Slot slot : part) gathered[slot] = group;
        }
        moveFromTheTop(std::move(gathered));
    }

    /// The sizes and constants that serve only one of the new groups go with it.
    void moveFromTheTop(std::map<Slot, GroupId> targets) {
        std::vector<Slot>& top = tree_[wholeGraph].nodes;
        std::ranges::sort(top, {}, [&](Slot slot) { return ranks_[slot]; });
        for (const Slot slot : std::views::reverse(top)) {
            if (isPort(slot) || isPrincipal(inference_, slot)) continue;
            std::set<GroupId> served;
            for (const Slot reader : graph_.consumers(slot))
                served.insert(targets.contains(reader) ? targets[reader] : noGroup);
            if (served.size() == 1 && !served.contains(noGroup)) targets[slot] = *served.begin();
        }
        for (const Slot slot : top)
            if (targets.contains(slot)) tree_[targets[slot]].nodes.push_back(slot);
        std::erase_if(top, [&](Slot slot) { return targets.contains(slot); });
    }

    bool feeds(GroupId first, GroupId second) const {
        const std::vector<Slot> targets = within(second);
        const std::set<Slot> readers(targets.begin(), targets.end());
        const auto reaches = [&](auto self, Slot slot) -> bool {
            return std::ranges::any_of(graph_.consumers(slot), [&](Slot reader) {
                const bool passes = isQuantize(inference_.checked(reader)) && !isQuantize(inference_.checked(slot));
                return readers.contains(reader) || (passes && self(self, reader)) ||
                       (isDequantize(inference_.checked(reader)) && isQuantize(inference_.checked(slot)) &&
                        self(self, reader));
            });
        };
        return std::ranges::any_of(within(first), [&](Slot slot) {
            return isPrincipal(inference_, slot) && !inference_.topology().onCycle[slot] && reaches(reaches, slot);
        });
    }

    void makeRun(GroupId parent, const std::vector<GroupId>& members) {
        const std::string first = tree_[members.front()].name;
        const std::string last = tree_[members.back()].name;
        const std::string stem = first.substr(0, first.find_last_not_of("0123456789") + 1);
        const bool sharesStem =
            stem.ends_with('.') && stem.size() < first.size() &&
            std::ranges::all_of(members, [&](GroupId each) { return tree_[each].name.starts_with(stem); });
        const std::string name = sharesStem ? stem.substr(0, stem.size() - 1) : first + "–" + last;
        const GroupId run = addGroup(parent, name, tree_[members.front()].kind);
        tree_[run].isRun = true;
        for (const GroupId member : tree_[run].children = members) {
            tree_[member].parent = run;
            if (sharesStem) tree_[member].name.erase(0, stem.size());
        }
    }

    /// Like groups in a row become one, and all are put in the order in which they end.
    void findRuns(GroupId group) {
        std::vector<GroupId> children = std::exchange(tree_[group].children, {});
        for (const GroupId child : children) {
            findRuns(child);
            const std::vector<Slot> nodes = within(child);
            hashes_[child] = hasher_.hashOf(nodes);
            for (const Slot slot : nodes)
                if (isPrincipal(inference_, slot)) ends_[child] = std::max(ends_[child], ranks_[slot]);
        }
        std::ranges::stable_sort(children, {}, [&](GroupId child) { return ends_[child]; });
        for (auto first = children.begin(); first != children.end();) {
            auto end = first + 1;
            while (end != children.end() && hashes_[*end] == hashes_[*first] && feeds(*(end - 1), *end)) ++end;
            const bool isAll =
                end - first == std::ssize(children) && group != wholeGraph && principalsIn(tree_[group].nodes) == 0;
            if (end - first > 1 && !isAll)
                makeRun(group, {first, end});
            else
                tree_[group].children.insert(tree_[group].children.end(), first, end);
            tree_[group].isRun = isAll && end - first > 1;
            first = end;
        }
    }

    /// The inputs and outputs that every layer of a run has for itself, such as its cache, join that layer.
    void adoptPorts(GroupId run) {
        std::map<Slot, GroupId> memberOf;
        for (const GroupId member : tree_[run].children)
            for (const Slot slot : within(member)) memberOf[slot] = member;
        // By whether they are inputs and by their types: the ports of each member.
        std::map<std::pair<bool, std::string>, std::map<GroupId, std::vector<Slot>>> kinds;
        for (const Slot port : tree_[wholeGraph].nodes) {
            const Fact* fact = inference_.fact({port});
            if (!isPort(port) || !fact) continue;
            const bool isInput = inference_.checked(port).is(Role::Input);
            std::set<GroupId> members;
            for (const Slot neighbour : isInput ? graph_.consumers(port) : std::vector{graph_.sources(port)[0].slot})
                if (isPrincipal(inference_, neighbour))
                    members.insert(memberOf.contains(neighbour) ? memberOf[neighbour] : noGroup);
            if (members.size() == 1 && !members.contains(noGroup))
                kinds[{isInput, toString(*fact)}][*members.begin()].push_back(port);
        }
        for (const auto& members : kinds | std::views::values) {
            if (members.size() < tree_[run].children.size()) continue;
            for (const auto& [member, ports] : members) {
                std::ranges::copy(ports, std::back_inserter(tree_[member].nodes));
                for (const Slot port : ports) std::erase(tree_[wholeGraph].nodes, port);
            }
        }
    }

    std::string mainOperatorsOf(GroupId group) const {
        const std::vector<Slot> nodes = within(tree_[group].isRun ? tree_[group].children.front() : group);
        std::map<std::string_view, int> layers;
        for (const Slot slot : nodes)
            if (const Operator* op = inference_.checked(slot).op; op && op->family == Family::Layer &&
                                                                  op->inputs.ports.size() > 1 && !op->inputsFor &&
                                                                  isPrincipal(inference_, slot))
                ++layers[op->name];
        const auto most = std::ranges::max_element(layers, {}, [](const auto& entry) { return entry.second; });
        if (most == layers.end()) return fmt::format("{} nodes", principalsIn(nodes));
        return most->second == 1 ? std::string(most->first) : fmt::format("{} {}", most->second, most->first);
    }

    void copy(GroupId subtree, GroupId parent, std::vector<Group>& groups) {
        const auto own = static_cast<GroupId>(groups.size());
        Group made = tree_[subtree];
        made.parent = parent;
        made.children.clear();
        if (parent != noGroup) {
            if (made.kind.empty()) made.kind = mainOperatorsOf(subtree);
            const std::string wanted = (parent == wholeGraph ? "" : groups[parent].path + "/") + made.name;
            made.path = wanted;
            for (int number = 2; !paths_.insert(made.path).second; ++number)
                made.path = fmt::format("{} ({})", wanted, number);
            groups[parent].children.push_back(own);
            if (hashes_.contains(subtree))
                if (const auto [first, isNew] = firstLike_.try_emplace(hashes_[subtree], own); !isNew)
                    made.like = first->second;
        }
        groups.push_back(std::move(made));
        for (const GroupId child : tree_[subtree].children) copy(child, own, groups);
    }

    const Graph& graph_;
    const Inference& inference_;
    StructureHasher hasher_;
    std::vector<Group> tree_{1};
    // By slot.
    std::vector<GroupId> groupOf_;
    std::vector<int> ranks_;
    std::vector<std::string> names_;
    std::map<GroupId, uint64_t> hashes_;
    std::map<GroupId, int> ends_;
    std::map<uint64_t, GroupId> firstLike_;
    std::set<std::string> paths_;
};

}  // namespace

Grouping groupNodes(const Graph& graph, const Inference& inference) {
    const auto principals =
        std::ranges::count_if(inference.topology().order, [&](Slot slot) { return isPrincipal(inference, slot); });
    if (principals <= mostBoxes) return {{Group{.nodes = inference.topology().order}}};
    return Grouper(graph, inference).finish();
}

}  // namespace sw
