#include "core/io/conversion.h"

#include <cmath>

#include <cfloat>
#include "core/io/files.h"
#include "core/ops/spelling.h"

namespace sw {

Converted convertArray(const Tensor& array, DType dtype, const std::filesystem::path& path) {
    if (array.dtype() == dtype) return {array};
    if (const double bytes = static_cast<double>(array.count()) * byteSize(dtype);
        bytes > static_cast<double>(memoryLimit()))
        throw fileError(path, "needs {}, which is more memory than there is", describeBytes(bytes));
    Tensor tensor(dtype, array.dims());
    // An 8-bit float saturates, and its highest value is then what any larger one becomes.
    const double highest = isFloat(dtype) ? Number(DBL_MAX).castTo(dtype).real() : INFINITY;
    int64_t overflows = 0;
    for (int64_t i = 0; i < array.count(); ++i) {
        const Number number = array.at(i);
        if (!number.fits(dtype))
            throw fileError(path, "is {}, and cannot become {}: it holds {}", toString(array.dtype()), toString(dtype),
                            number.real());
        tensor.set(i, number);
        if (std::isfinite(number.real()) && (std::isinf(tensor.at(i).real()) || std::abs(number.real()) > highest))
            ++overflows;
    }
    if (overflows == 0) return {tensor};
    return {tensor, fmt::format("{} overflowed {}, and became {}", counted(overflows, "value"), toString(dtype),
                                std::isinf(highest) ? "infinite" : "its largest")};
}

}  // namespace sw
