#pragma once

#include <gtest/gtest.h>

#include "compute/cpu/cpu_backend.h"
#include "compute/plan/planner.h"
#include "core/primitives/builder.h"
#include "tests/support/fed_builder.h"

namespace sw::test {

/// The flat value of a plan's first output.
inline Tensor runOnce(plan::Backend& backend, const plan::Plan& plan, const std::vector<Tensor>& inputs) {
    const auto executable = backend.prepare(plan);
    executable->setInputs(inputs);
    executable->run({});
    return executable->takeOutputs().at(0);
}

/// Its tests run once for each vector target of this processor.
class EachTarget : public testing::TestWithParam<std::string> {
protected:
    plan::Backend& backend() { return *backend_; }

    /// The flat value of something computed from its builder's inputs.
    Tensor compute(prim::Ref value) {
        const std::vector<Tensor> inputs = static_cast<test::FedBuilder&>(value.builder()).inputs();
        return runOnce(*backend_, plan::makePlan(value.builder().finish({value})).plan, inputs);
    }

private:
    std::unique_ptr<plan::Backend> backend_ = cpu::makeBackend(GetParam());
};

}  // namespace sw::test
