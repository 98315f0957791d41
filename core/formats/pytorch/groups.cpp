#include <algorithm>
#include <utility>

#include "core/formats/pytorch/classes.h"

// The groups of the outline become submodules.
namespace sw::pytorch {
namespace {

bool startsWithDigit(const std::string& name) {
    return !name.empty() && name[0] >= '0' && name[0] <= '9';
}

std::string withoutNumber(const std::string& name) {
    return name.substr(0, name.find_last_not_of("0123456789._") + 1);
}

/// A statement that lies in no group, or all those of one group.
using Item = std::vector<Statement>;

class GroupExtractor {
public:
    GroupExtractor(ClassPlan& plan, Classes& classes) : plan_(plan), classes_(classes) {
        for (const auto& [key, name] : plan.body.inputs) names_[key] = name;
        for (const Statement& statement : plan.body.statements) {
            for (const std::string& key : statement.targets) names_[key] = statement.name;
            for (const std::string& key : keysIn(statement.code, Mark::Value)) ++readers_[key];
        }
        for (const std::string& key : keysIn(joined(plan.body.outputs), Mark::Value)) ++readers_[key];
    }

    void run() {
        std::vector<Statement> waiting = std::exchange(plan_.body.statements, {});
        std::map<GroupId, Item> groups = groupsOf(waiting);
        std::set<std::string> known;
        for (const auto& input : plan_.body.inputs) known.insert(input.first);
        // Each round takes what is ready, in order. A group that feeds what it reads is never ready, and is dissolved.
        while (!waiting.empty()) {
            std::vector<Statement> later;
            const size_t doneBefore = plan_.body.statements.size();
            for (Statement& statement : waiting) {
                const bool isLoose = statement.groups.empty();
                if (!isLoose && !groups.contains(statement.groups[0])) continue;
                const Item alone = isLoose ? Item{statement} : Item();
                const Item& item = isLoose ? alone : groups.at(statement.groups[0]);
                const bool isDue = isLoose || statement.targets == item.back().targets;
                if (!isDue ||
                    !std::ranges::all_of(inputsOf(item), [&](const std::string& key) { return known.contains(key); })) {
                    later.push_back(std::move(statement));
                    continue;
                }
                plan_.body.statements.push_back(isLoose ? statement : callOf(item));
                known.insert(plan_.body.statements.back().targets.begin(), plan_.body.statements.back().targets.end());
                if (!isLoose) groups.erase(statement.groups[0]);
            }
            std::erase_if(
                later, [&](const Statement& each) { return !each.groups.empty() && !groups.contains(each.groups[0]); });
            waiting = std::move(later);
            if (plan_.body.statements.size() > doneBefore) continue;
            dissolve(waiting, waiting[0].groups[0]);
            groups = groupsOf(waiting);
        }
    }

private:
    static void dissolve(std::vector<Statement>& statements, GroupId group) {
        for (Statement& statement : statements) std::erase(statement.groups, group);
    }

    /// A group of one statement is that statement, whose layer takes the group's name.
    std::map<GroupId, Item> groupsOf(std::vector<Statement>& statements) {
        std::map<GroupId, int> sizes;
        for (const Statement& statement : statements)
            for (const GroupId group : statement.groups) sizes[group] += statement.isAlias ? 0 : 1;
        std::map<GroupId, Item> groups;
        for (Statement& statement : statements) {
            if (!statement.groups.empty() && sizes[statement.groups[0]] < 2) {
                if (!statement.isAlias) statement.name = memberNameOf(statement.groups[0]);
                for (const std::string& key : statement.isAlias ? Texts() : statement.members)
                    plan_.members.at(key).name = statement.name;
                statement.groups.clear();
            }
            if (!statement.groups.empty()) groups[statement.groups[0]].push_back(statement);
        }
        return groups;
    }

    std::string memberNameOf(GroupId group) const {
        const std::string& name = (*plan_.outline)[group].name;
        return startsWithDigit(name) ? "layer_" + name : name;
    }

    std::string classNameOf(GroupId group) const {
        const Group& own = (*plan_.outline)[group];
        const bool namesClass = !own.kind.empty() && own.kind[0] >= 'A' && own.kind[0] <= 'Z';
        if (own.isRun) return (namesClass ? own.kind : withoutNumber(own.name)) + " stack";
        if (namesClass) return own.kind;
        return startsWithDigit(own.name) || withoutNumber(own.name).empty() ? "block" : withoutNumber(own.name);
    }

    static Texts inputsOf(const Item& item) {
        Texts inputs;
        std::set<std::string> seen;
        for (const Statement& statement : item) {
            for (const std::string& key : keysIn(statement.code, Mark::Value))
                if (seen.insert(key).second) inputs.push_back(key);
            seen.insert(statement.targets.begin(), statement.targets.end());
        }
        return inputs;
    }

    Statement callOf(const Item& item) {
        const GroupId group = item[0].groups[0];
        ClassPlan inner{.body = {.statements = item}, .outline = plan_.outline};
        dissolve(inner.body.statements, group);
        std::map<std::string, int> reads;
        for (const Statement& statement : item) {
            for (const std::string& key : keysIn(statement.code, Mark::Value)) ++reads[key];
            for (const std::string& key : statement.members) inner.members.insert(plan_.members.extract(key));
        }
        Statement made{.name = memberNameOf(group), .members = {"group " + std::to_string(group)}};
        for (const Statement& statement : item)
            std::ranges::copy_if(statement.targets, std::back_inserter(made.targets),
                                 [&](const std::string& key) { return readers_[key] > reads[key]; });
        for (const std::string& key : made.targets) inner.body.outputs.push_back(markOf(Mark::Value, key));
        Texts arguments;
        Texts inputs = inputsOf(item);
        std::ranges::stable_partition(inputs, [](const std::string& key) { return key[0] != '#'; });
        for (const std::string& key : inputs) {
            inner.body.inputs.emplace_back(key,
                                           arguments.empty() && key[0] != '#' ? "x" : withoutNumber(names_.at(key)));
            arguments.push_back(markOf(Mark::Value, key));
        }
        made.code = call(markOf(Mark::Member, made.members[0]), arguments);
        plan_.members[made.members[0]] = memberOf(std::move(inner), group);
        return made;
    }

    Member memberOf(ClassPlan inner, GroupId group) {
        extractGroups(inner, classes_);
        Member member{.name = memberNameOf(group)};
        if (!isNumberedChain(inner)) {
            ClassCode code = writeClass(std::move(inner), classes_);
            member.constructor = classes_.define(classNameOf(group), code.text) + "()";
            member.tensors = std::move(code.tensors);
            return member;
        }
        Texts constructors;
        for (const Statement& statement : inner.body.statements) {
            const Member& part = inner.members.at(statement.members[0]);
            addWithPrefix(member.tensors, std::to_string(constructors.size()), part.tensors);
            constructors.push_back(part.constructor);
        }
        member.constructor = sequenceOf(constructors, true);
        return member;
    }

    /// Whether it is what an `nn.Sequential` was.
    static bool isNumberedChain(const ClassPlan& plan) {
        if (plan.body.inputs.size() != 1) return false;
        std::string value = markOf(Mark::Value, plan.body.inputs[0].first);
        for (const Statement& statement : plan.body.statements) {
            if (statement.members.size() != 1 || statement.targets.size() != 1 ||
                statement.code != call(markOf(Mark::Member, statement.members[0]), {value}) ||
                (!statement.name.starts_with("layer_") && !startsWithDigit(statement.name)))
                return false;
            value = markOf(Mark::Value, statement.targets[0]);
        }
        return plan.body.outputs == Texts{value};
    }

    ClassPlan& plan_;
    Classes& classes_;
    /// By the key of each value.
    std::map<std::string, std::string> names_;
    std::map<std::string, int> readers_;
};

}  // namespace

void extractGroups(ClassPlan& plan, Classes& classes) {
    if (std::ranges::any_of(plan.body.statements, [](const Statement& statement) { return !statement.groups.empty(); }))
        GroupExtractor(plan, classes).run();
}

}  // namespace sw::pytorch
