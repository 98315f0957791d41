#pragma once

#include "core/primitives/builder.h"

// Convolutions and matrix products in any widened type. The kernels are float32; the rest is composed.
namespace sw::prim {

Ref conv(Ref data, Ref weights, std::optional<Ref> bias, Conv geometry, Dims dims);
/// Of operands of rank 2 or more, whose batch axes are broadcast.
Ref matmul(Ref a, Ref b);

/// Exact int32 results for int32 operands within -255..255, such as 8-bit values less their zero points.
Ref convOfBytes(Ref data, Ref weights, const Conv& geometry, const Dims& dims);
Ref matmulOfBytes(Ref a, Ref b);

/// The cells that one tap of a window reads, for every cell of `cells`, along the last axes. Outside are zeros.
Ref cellsUnderTap(Ref data, const std::vector<Taps>& axes, const Dims& tap, const Dims& cells);

}  // namespace sw::prim
