#include <algorithm>
#include <cmath>
#include <cstring>

#include "compute/cpu/cpu_backend.h"
#include "compute/cpu/threads/parallel_for.h"
#include "compute/cpu/vector/kernels.h"
#include "core/tensor/memory.h"
#include "core/tensor/stopwatch.h"

namespace sw::cpu {

double peakProductSpeed(bool onBytes) {
    constexpr int64_t depth = 96;
    constexpr int64_t rows = 4 * rowsAtOnce;
    const std::vector<Segment> segments{{0, depth}};
    constexpr int64_t repeatsPerThread = 600;
    const ProductKernels& kernels = supportedKernels().front().products;
    const Words words = !onBytes ? Words::Floats : kernels.hasQuads ? Words::Quads : Words::Pairs;
    constexpr int64_t panelBytes = (depth + 1) * widestPanel * sizeof(float);
    const Bytes zeros = allocateBytes(panelBytes);
    std::memset(zeros.get(), 0, panelBytes);
    const Dims rowOffsets(rows);
    const int64_t repeats = repeatsPerThread * threadCount();
    const ParallelFor parallel(repeats, rows * depth * kernels.panelWidth);
    constexpr int64_t sumBytes = rows * widestPanel * sizeof(float);
    const Bytes sums = allocateBytes(sumBytes * parallel.size());
    const auto multiply = [&](const Frame& own, Chunks& chunks) {
        const PanelProduct product{.data = zeros.get(),
                                   .rowOffsets = rowOffsets.data(),
                                   .segments = segments,
                                   .panel = reinterpret_cast<const float*>(zeros.get()),
                                   .bias = noBias.data(),
                                   .result = own.scratchAt<float>(0),
                                   .resultPitch = widestPanel,
                                   .rows = rows,
                                   .columns = kernels.panelWidth};
        while (chunks.take())
            for (int64_t repeat = chunks.first; repeat < chunks.end; ++repeat) kernels.multiply(words, product);
    };
    double fastest = INFINITY;
    for (int round = 0; round < 16; ++round)
        fastest =
            std::min(fastest, millisecondsOf([&] { parallel.run({nullptr, sums.get()}, sumBytes, {}, multiply); }));
    return 2e3 * static_cast<double>(repeats * rows * depth * termsIn(words) * kernels.panelWidth) / fastest;
}

}  // namespace sw::cpu
