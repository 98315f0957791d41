#pragma once

#include <filesystem>
#include <vector>

#include <optional>
#include "compute/session/session.h"
#include "core/tensor/error.h"

// Each command returns its exit status, or throws Error.
namespace sw::cli {

inline constexpr int exitDone = 0;
inline constexpr int exitFault = 1;
inline constexpr int exitUsage = 2;

class UsageError : public Error {
public:
    using Error::Error;
};

/// One flag of `edit`, without its dashes, and what follows it.
struct StepArgument {
    std::string flag;
    std::vector<std::string> values;
};

/// The arguments of all commands; each reads those that it has.
struct Arguments {
    std::filesystem::path graph;
    /// NAME=FILE.
    std::vector<std::string> inputs;
    /// NAME=VALUE.
    std::vector<std::string> params;
    std::filesystem::path weights;
    /// Attributes for every input that takes a picture.
    Fields pictureAttributes;
    std::filesystem::path labels;
    int top = 0;
    std::filesystem::path output;
    BackendChoice backend;
    /// A number or part of a name, which becomes `backend.device`.
    std::optional<std::string> device;
    std::filesystem::path against;
    std::vector<StepArgument> steps;
    double tolerance = 1e-3;
    int runs = 20;
    std::optional<int> depth;
    std::string shard = "0/1";
    bool resume = false;
    bool png = false;
    bool json = false;
    bool markdown = false;
    bool schema = false;
    bool test = false;
    bool skipsProof = false;
};

/// The graph, with what --set, --weights and the flags for pictures give.
Graph openGivenGraph(const Arguments& arguments);

int check(const Arguments& arguments);
int outline(const Arguments& arguments);
int run(const Arguments& arguments);
int batch(const Arguments& arguments);
int convert(const Arguments& arguments);
int edit(const Arguments& arguments);
int diff(const Arguments& arguments);
int compare(const Arguments& arguments);
int bench(const Arguments& arguments);
int listOperators(const Arguments& arguments);
int listDevices(const Arguments& arguments);

}  // namespace sw::cli
