#include "core/rewrite/diff.h"

#include "app/cli/commands.h"
#include "app/cli/printing.h"
#include "core/formats/formats.h"
#include "core/formats/source_model.h"
#include "core/ops/operator.h"
#include "core/ops/spelling.h"

namespace sw::cli {
namespace {

/// Names do not count as differences, but callers depend on these.
void noteRenamedPorts(const Graph& before, const ModelDiff& found) {
    for (const auto& [old, name] : found.counterparts) {
        const Node* node = before.find(old);
        if (old != name && node && (roleOf(*node) == Role::Input || roleOf(*node) == Role::Output))
            printRemark("note", fmt::format("the {} {} is now called {}", node->op, quote(old), quote(name)));
    }
}

void printDiff(const ModelDiff& found) {
    for (const std::string& id : found.removed) fmt::print("- {}\n", escape(id));
    for (const std::string& id : found.added) fmt::print("+ {}\n", escape(id));
    for (const auto& [before, after, what] : found.changed) {
        fmt::print("~ {}{}\n", escape(after), before == after ? "" : ", which was " + escape(before));
        for (const std::string& each : what) fmt::print("    {}\n", each);
    }
    const int64_t sameCount = std::ssize(found.counterparts) - std::ssize(found.changed);
    if (found.isEmpty())
        fmt::print("The models are the same in all {}.\n", counted(sameCount, "node"));
    else
        fmt::print("\n{} added, {} removed, {} changed and {} the same.\n", counted(std::ssize(found.added), "node"),
                   found.removed.size(), found.changed.size(), sameCount);
}

}  // namespace

int diff(const Arguments& arguments) {
    const Graph before = openGraph(arguments.graph);
    const Graph after = openGraph(arguments.against);
    const ModelDiff found = diffModels(before, after, dialectOf(after));
    noteRenamedPorts(before, found);
    if (arguments.json) {
        Value::List changed;
        for (const auto& change : found.changed)
            changed.emplace_back(Fields{{"before", change.before}, {"after", change.after}, {"what", change.what}});
        printJson({{"added", found.added}, {"removed", found.removed}, {"changed", changed}});
    } else {
        printDiff(found);
    }
    return found.isEmpty() ? exitDone : exitFault;
}

}  // namespace sw::cli
