#pragma once

#include <memory>

#include "compute/plan/plan.h"
#include "core/tensor/error.h"

namespace sw::plan {

/// The device failed: out of memory, or lost. The same work may still succeed on the CPU.
class DeviceFailure : public Error {
public:
    using Error::Error;
};

/// A plan with its memory and kernels ready, to be run any number of times. It must not outlive its backend.
class Executable {
public:
    virtual ~Executable() = default;

    /// Brings one tensor for each of the plan's inputs into the backend's memory. Only their bytes matter.
    virtual void setInputs(const std::vector<Tensor>& inputs) = 0;
    /// Returns when the outputs are complete, in the backend's memory. May throw Cancelled.
    virtual void run(const std::stop_token& stop) = 0;
    /// A run that gives the milliseconds of each step.
    virtual std::vector<double> timeSteps(const std::stop_token& stop) = 0;
    /// A flat tensor for each of the plan's outputs. Later runs leave them alone.
    virtual std::vector<Tensor> takeOutputs() = 0;
};

/// Used from one thread at a time.
class Backend {
public:
    virtual ~Backend() = default;

    /// For people: "AMD EPYC, AVX2, 2 threads".
    virtual std::string deviceName() const = 0;
    /// Why the device cannot run this step, if it cannot: a limit that it passes or a feature that it lacks.
    virtual std::optional<std::string> whyUnsupported(const Plan& plan, const Step& step) const = 0;
    /// The multiply-adds that a matrix product does in a second. The first call measures that, in some milliseconds.
    virtual double productSpeed() = 0;
    /// Lets large outputs stay in a device's memory, as deferred tensors that later runs take from there, and keeps
    /// a copy of large inputs. Reading such an output throws DeviceFailure if the device has been lost.
    virtual void keepValues() {}
    /// For a plan whose every step it supports. The executable keeps no reference to it.
    virtual std::unique_ptr<Executable> prepare(const Plan& plan) = 0;
};

}  // namespace sw::plan
