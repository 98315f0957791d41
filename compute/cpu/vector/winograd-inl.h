// The transforms of Winograd's F(2×2, 3×3), with vectors along the channels.
#if defined(SHAPEWIRE_WINOGRAD_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SHAPEWIRE_WINOGRAD_INL_H
#undef SHAPEWIRE_WINOGRAD_INL_H
#else
#define SHAPEWIRE_WINOGRAD_INL_H
#endif

#include "compute/cpu/vector/combiners-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sw::cpu::HWY_NAMESPACE {

// NOLINTBEGIN(*-c-arrays): std::array would drop the vectors' attributes.
HWY_INLINE void transformFour(Floats& a, Floats& b, Floats& c, Floats& d) {
    a = hn::Sub(a, c);
    d = hn::Sub(b, d);
    const Floats sum = hn::Add(b, c);
    c = hn::Sub(c, b);
    b = sum;
}

inline void transformPatches(const PatchTransform& given) {
    const PatchTransform job = given;
    for (int64_t tile = 0; tile < job.tiles; ++tile) {
        const auto* patch = reinterpret_cast<const float*>(job.data + job.tileOffsets[tile]);
        for (int64_t channel = 0; channel < job.channels; channel += lanesOf<float>) {
            Floats x[4][4];
            SW_EACH(column, 4) {
                SW_EACH(line, 4)
                x[line][column] = load(patch + line * job.linePitch + column * job.cellPitch + channel);
                transformFour(x[0][column], x[1][column], x[2][column], x[3][column]);
            }
            float* out = job.out + tile * job.tilePitch + channel;
            SW_EACH(line, 4) {
                transformFour(x[line][0], x[line][1], x[line][2], x[line][3]);
                SW_EACH(column, 4) store(x[line][column], out + (line * 4 + column) * job.planePitch);
            }
        }
    }
}

inline void transformSums(const SumTransform& given) {
    const SumTransform job = given;
    const Floats sign = splat(job.line == 0 ? 1.0F : -1.0F);
    for (int64_t cell = 0; cell < job.cells; cell += 2) {
        for (int64_t column = 0; column < job.columns; column += lanesOf<float>) {
            const float* in = job.sums + job.line * 4 * job.planePitch + cell / 2 * job.tilePitch + column;
            Floats x[4];
            SW_EACH(k, 4)
            x[k] = hn::MulAdd(sign, hn::Add(load(in + (4 + k) * job.planePitch), load(in + (8 + k) * job.planePitch)),
                              load(in + k * job.planePitch));
            const Floats bias = load(job.bias + column);
            float* out = job.result + cell * job.resultPitch + column;
            store(bounded(hn::Add(hn::Add(x[0], hn::Add(x[1], x[2])), bias), job.bounds), out);
            if (cell + 1 < job.cells)
                store(bounded(hn::Add(hn::Sub(x[1], hn::Add(x[2], x[3])), bias), job.bounds), out + job.resultPitch);
        }
    }
}
// NOLINTEND(*-c-arrays)

}  // namespace sw::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
