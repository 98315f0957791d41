#pragma once

#include <stop_token>

#include "compute/plan/request.h"
#include "core/graph/graph.h"

namespace sw {

struct Explanation {
    struct Cells {
        /// By path, where it lies in a block.
        Wire value;
        Dims dims;
        /// By flat index.
        std::vector<bool> lit;
        int64_t count = 0;
    };

    /// The cell itself, and then what it comes from, back to the inputs and constants. No other cell can change it.
    std::vector<Cells> cells;
    /// The last step: "blur[0, 4, 4, 1] = (0.5 + 0.25 + 1) / 3 = 0.583333".
    std::string arithmetic;
};

/// Derived from the primitives, so that every operator has it. Computes on the CPU, with the request's data.
/// Throws Cancelled, or Error if the value cannot be computed or has no such cell.
Explanation explainElement(const Graph& graph, Request request, const Wire& value, int64_t cell,
                           const std::stop_token& stop = {});

}  // namespace sw
