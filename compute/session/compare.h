#pragma once

#include <filesystem>

#include "compute/session/session.h"

// Where did it go wrong? Errors are the largest difference over the largest expected magnitude, and infinite where
// shapes differ or NaN and infinity stand in different places.
namespace sw {

/// Values to compare against, by `nameOf` their wire.
using ExpectedValues = std::map<std::string, Tensor>;

struct ValueError {
    Wire value;
    /// In a whole run.
    double total = 0;
    /// When the node alone runs, on its expected inputs.
    double own = 0;
    /// The largest total among the nearest compared values before it.
    double inherited = 0;
    int64_t nonFiniteCount = 0;
    /// Why they cannot be compared, if so.
    std::string remark;
};

struct Comparison {
    /// Sources first. Only values that have an expected one.
    std::vector<ValueError> rows;
    /// The first node, in that order, whose result holds NaN or infinity.
    std::optional<Wire> firstNonFinite;
    std::vector<NodeNote> failures;
    /// Every value as its readers are given it when they run alone: the expected one, but ours for a constant or if
    /// none is.
    ExpectedValues given;

    /// The first row whose own error passes the tolerance, or else whose total does; null if none.
    const ValueError* firstFailing(double tolerance) const;
};

double errorBetween(const Tensor& got, const Tensor& expected);

/// Every value that can be computed. Run on the reference, or on another version of a model, these are what to expect.
ExpectedValues valuesOf(Session& session, const Graph& graph, Request request, const std::stop_token& stop = {});

/// The values of another version of the graph, on the same data and under the graph's own names.
ExpectedValues valuesOfOtherVersion(Session& session, const Graph& graph, const Request& request, const Graph& other,
                                    const std::stop_token& stop = {});

/// Matches tensors that have other names, such as a framework's dumps, to the graph's values: by id, by the name that
/// the tensor had in ONNX, or by either as a safe file name.
ExpectedValues matchByName(const Graph& graph, const std::map<std::string, Tensor>& named);

Comparison compareValues(Session& session, const Graph& graph, const Request& request, const ExpectedValues& expected,
                         const std::stop_token& stop = {});

/// Searches in batches, so that it holds few values at a time and stops at the first.
std::optional<Wire> findFirstNonFinite(Session& session, const Graph& graph, Request request,
                                       const std::stop_token& stop = {});

/// Writes a graph of one node with the inputs that it was given. Beside NAME.json, those are in NAME.inputs/, and what
/// was expected of it in NAME.expected/.
void saveReplay(const Graph& graph, const Comparison& comparison, const ExpectedValues& expected,
                const std::string& node, const std::filesystem::path& path);

}  // namespace sw
