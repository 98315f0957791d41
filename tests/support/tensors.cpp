#include "tests/support/tensors.h"

#include <cmath>

namespace sw::test {

Tensor randomTensor(std::mt19937& random, DType dtype, const Dims& dims) {
    Tensor tensor(dtype, dims);
    for (int64_t i = 0; i < tensor.count(); ++i) {
        const auto bits = static_cast<int64_t>(random());
        if (isFloat(dtype)) {
            tensor.set(i, static_cast<double>(bits % 129 - 64) / 8);
        } else {
            tensor.set(i, dtype == DType::Bool ? bits % 2 : byteSize(dtype) == 1 ? bits : bits % 201 - 100);
        }
    }
    return tensor;
}

testing::AssertionResult isClose(const Tensor& got, const Tensor& want, double relative, double absolute) {
    if (got.dtype() != want.dtype() || got.dims() != want.dims()) {
        return testing::AssertionFailure() << toString(got.type()) << " should be " << toString(want.type());
    }
    if (got.withQuantization({}) == want.withQuantization({})) return testing::AssertionSuccess();
    if (want.dtype() == DType::Float16) relative = std::max(relative, 1e-3);
    for (int64_t i = 0; i < want.count(); ++i) {
        const double x = got.at(i).real();
        const double y = want.at(i).real();
        const bool close = isFloat(want.dtype())
                               ? x == y || (std::isnan(x) && std::isnan(y)) ||
                                     (std::isfinite(y) && std::abs(x - y) <= absolute + relative * std::abs(y))
                               : got.at(i) == want.at(i);
        if (!close) {
            return testing::AssertionFailure()
                   << "element " << i << " of " << toString(want.type()) << " is " << toString(got.at(i), got.dtype())
                   << ", and should be " << toString(want.at(i), want.dtype());
        }
    }
    return testing::AssertionSuccess();
}

}  // namespace sw::test
