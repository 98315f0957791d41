#pragma once

#include <cmath>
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
    /// When it is computed from the expected values nearest before it.
    double own = 0;
    /// The largest total among the nearest compared values before it.
    double inherited = 0;
    /// Of the same run as `own`: the cosine similarity, and the signal-to-noise ratio in decibels.
    double cosine = 1;
    double signalToNoise = INFINITY;
    /// Whether it is a dequantized constant, rather than the result of a layer.
    bool isWeight = false;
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
    /// The layers' rows, the largest own error first, and then the weights' likewise.
    std::vector<ValueError> worstFirst() const;
};

double errorBetween(const Tensor& got, const Tensor& expected);

/// A value that is quantized at once is compared as it is stored, unless the stored value is expected too.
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
