#pragma once

#include "core/primitives/builder.h"
#include "core/primitives/products.h"

namespace sw::test {

/// Keeps the data for a program's inputs beside it.
class FedBuilder : public prim::Builder {
public:
    prim::Ref feed(const Tensor& data) {
        inputs_.push_back(data);
        return input(data.dtype(), data.dims());
    }
    const std::vector<Tensor>& inputs() const { return inputs_; }

private:
    std::vector<Tensor> inputs_;
};

}  // namespace sw::test
