// Prints the median milliseconds in which all cores read and write this many bytes in all, storing past the caches.
#include <fmt/core.h>

#include <cstring>

#include "compute/cpu/vector/kernels.h"
#include "core/tensor/memory.h"
#include "core/tensor/stopwatch.h"

int main(int argc, char** argv) try {
    constexpr int64_t block = 1 << 16;
    const int64_t blocks = argc == 2 ? std::stoll(argv[1]) / 2 / block : 0;
    const sw::Bytes from = sw::allocateBytes(blocks * block);
    const sw::Bytes to = sw::allocateBytes(blocks * block);
    std::memset(from.get(), 1, blocks * block);
    const sw::cpu::VectorKernels& kernels = sw::cpu::supportedKernels().front();
    std::vector<double> times(15);
    for (double& time : times) {
        time = sw::millisecondsOf([&] {
#pragma omp parallel for schedule(static)
            for (int64_t k = 0; k < blocks; ++k) kernels.stream(to.get() + k * block, from.get() + k * block, block);
        });
    }
    fmt::print("{}\n", sw::medianOf(times));
} catch (const std::exception& failure) {
    std::fputs(failure.what(), stderr);
    return 1;
}
