#pragma once

#include "compute/session/compare.h"

// What to hold a graph's values against.
namespace sw {

/// The request with a feed for every input, so that another model can be given the same data.
Request withEveryInputFed(Session& session, const Graph& graph, Request request, const std::stop_token& stop = {});

/// Every value that can be computed.
ExpectedValues valuesOf(Session& session, const Graph& graph, Request request, const std::stop_token& stop = {});

/// Whether just one of two compared models is quantized.
enum class Twins { Alike, GraphIsQuantized, OtherIsQuantized };

struct Compared {
    /// The one that the rows speak of, with its blocks written out. Of twins it is the quantized one.
    Graph graph;
    ExpectedValues expected;
    Comparison comparison;
    Twins twins = Twins::Alike;
    /// The other model's name for each expected value, if they were paired by place.
    std::map<std::string, std::string> partners;
};

/// Against another model, a folder of arrays or an archive of them; or against the reference, if the path is empty.
/// Values are matched by id, by the name that their tensor had in the source model, or by either as a safe file name.
/// Two models that share few names are paired by place.
Compared compareAgainst(Session& session, const Graph& graph, const Request& request,
                        const std::filesystem::path& against, const std::stop_token& stop = {});

}  // namespace sw
