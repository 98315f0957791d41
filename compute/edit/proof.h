#pragma once

#include "compute/edit/steps.h"
#include "compute/plan/request.h"

namespace sw::surgery {

struct Proof {
    /// The largest among the outputs, as a share of that output's largest value. Empty if the model could not run.
    std::optional<double> difference;
    /// A whole sentence: what was compared, or why nothing was.
    std::string report;
};

/// Runs the model before and after a step that has a claim, on the request's feeds, and on sample data for the other
/// inputs. Throws Error if the results differ by more than rounding.
Proof prove(const Graph& before, const Graph& after, Claim claim, Request data, const std::stop_token& stop = {});

}  // namespace sw::surgery
