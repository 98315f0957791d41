#pragma once

#include "core/primitives/builder.h"

// Convolutions and matrix products in any widened type. The kernels take float32 or bytes; the rest is composed.
namespace sw::prim {

Ref conv(Ref data, Ref weights, std::optional<Ref> bias, Conv geometry, Dims dims);
/// Of operands of rank 2 or more, whose batch axes are broadcast.
Ref matmul(Ref a, Ref b);

/// An int8 or uint8 tensor that stands for its difference from an int32 zero point. That broadcasts against it, and is
/// the same for all terms of a sum.
struct OffsetBytes {
    Ref stored;
    Ref zeroPoint;

    Ref centred() const { return stored.widen() - zeroPoint; }
};

/// These give the exact int32 sums.
Ref convOfBytes(const OffsetBytes& data, const OffsetBytes& weights, Conv geometry, const Dims& dims);
Ref matmulOfBytes(const OffsetBytes& a, const OffsetBytes& b);

/// The cells that one tap of a window reads, for every cell of `cells`, along the last axes. Outside are zeros.
Ref cellsUnderTap(Ref data, const std::vector<Taps>& axes, const Dims& tap, const Dims& cells);

}  // namespace sw::prim
