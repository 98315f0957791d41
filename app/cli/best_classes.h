#pragma once

#include "app/cli/commands.h"

namespace sw::cli {

/// For `run --top`: from --labels, or else from the model.
std::vector<std::string> givenLabels(const Arguments& arguments, const Graph& graph);

/// For each row of scores, a list of its best classes as {"index", "score", "label"}. The classes are the last axis
/// that is longer than 1. Labels are used if there is one for each class, and else a note says so.
Value::List bestClasses(const std::string& output, const Tensor& scores, int count,
                        const std::vector<std::string>& labels);

void printBestClasses(const Value::List& rows);

}  // namespace sw::cli
