#include "core/rewrite/new_faults.h"

#include <set>

#include "core/infer/place.h"

namespace sw {

std::optional<std::string> firstNewFault(const Graph& before, const Inference& knownBefore, const Graph& after,
                                         const Inference& knownAfter) {
    if (knownAfter.errorCount() == 0) return std::nullopt;
    std::set<std::string> wereFaulty;
    forEachNode(before, knownBefore, NodeOrder::File, [&](const Place&, const NodeAt& at) {
        if (hasErrors(at.inference.problems(at.slot))) wereFaulty.insert(at.path());
    });
    std::optional<std::string> first;
    forEachNode(after, knownAfter, NodeOrder::SourcesFirst, [&](const Place&, const NodeAt& at) {
        for (const Problem& problem : at.inference.problems(at.slot))
            if (!first && problem.severity == Severity::Error && !problem.isEcho && !wereFaulty.contains(at.path()))
                first = at.describe(problem);
    });
    return first;
}

}  // namespace sw
