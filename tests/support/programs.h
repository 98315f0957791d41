#pragma once

#include <functional>

#include "compute/plan/backend.h"
#include "compute/plan/planner.h"
#include "tests/support/fed_builder.h"

// Primitive programs that any backend must run as the reference does.
namespace sw::test {

/// A new input with seeded data.
prim::Ref noise(FedBuilder& builder, const Dims& dims, DType dtype = DType::Float32);

struct ProgramCase {
    std::string name;
    /// Defines inputs with seeded data, and returns the outputs.
    std::function<std::vector<prim::Ref>(FedBuilder&)> build;
    /// It has a type that shaders do not hold.
    bool mayFallBack = false;
};

/// Every scalar operation on every type with awkward values, every cast, and each primitive in many shapes.
const std::vector<ProgramCase>& programCases();

/// The flat value of each of the program's outputs, which every run must give alike.
std::vector<Tensor> runPlanned(plan::Backend& backend, const plan::Planned& planned, const std::vector<Tensor>& inputs,
                               int runs);

/// Plans the case, runs it twice on the backend, and expects the reference's outputs. No step may be unsupported,
/// unless the case is one for the CPU alone, or has int64 that the device lacks.
void expectMatchesReference(plan::Backend& backend, const ProgramCase& programCase, plan::Runs runs = plan::Runs::Once,
                            plan::Processor processor = plan::Processor::Cpu);

/// Rows, attention, and products of narrow types.
const std::vector<ProgramCase>& layerCases();

}  // namespace sw::test
