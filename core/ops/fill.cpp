#include "core/ops/fill.h"

#include <array>
#include <cmath>

#include "core/tensor/picture_axes.h"

namespace sw {
namespace {

/// Of the SplitMix64 sequence that starts at `seed`.
uint64_t randomBitsAt(uint64_t seed, uint64_t position) {
    uint64_t bits = seed + (position + 1) * 0x9E3779B97F4A7C15;
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
    return bits ^ (bits >> 31);
}

/// In [0, 1).
double noiseAt(uint64_t seed, uint64_t position) {
    return static_cast<double>(randomBitsAt(seed, position) >> 11) * 0x1p-53;
}

/// Colour bars, a grey ramp, a chequerboard and a disc: edges, gradients and fine detail, in a unit square.
double testCardAt(double x, double y, int64_t channel) {
    const double distance = (x - 0.5) * (x - 0.5) + (y - 0.5) * (y - 0.5);
    if (distance < 0.04) return std::array{0.98, 0.45 + 2 * (0.5 - y), 0.15}[channel % 3];
    if (distance < 0.05) return 0.05;
    if (y < 0.6) {
        constexpr std::array bars{0b111, 0b011, 0b110, 0b010, 0b101, 0b001, 0b100};
        return (bars[static_cast<size_t>(x * bars.size())] >> (channel % 3) & 1) ? 0.85 : 0.15;
    }
    if (y < 0.8) return x;
    return (static_cast<int>(x * 20) + static_cast<int>(y * 20)) % 2;
}

class TestCard {
public:
    TestCard(Dims dims, const AxisRoles& roles) : dims_(std::move(dims)) {
        if (dims_.size() < 2) dims_.insert(dims_.begin(), 2 - dims_.size(), 1);
        const int rank = static_cast<int>(dims_.size());
        const bool channelsLast = rank > 3 && roles.find(AxisRole::Channels) == rank - 1;
        axes_ = pictureAxesOf(toShape(dims_), roles)
                    .value_or(roles.isEmpty() || channelsLast ? PictureAxes{rank - 3, rank - 2, rank - 1}
                                                              : PictureAxes{rank - 2, rank - 1, rank - 3});
        strides_ = rowMajorStrides(dims_);
    }

    double operator()(int64_t flat) const {
        const auto index = [&](int axis) { return flat / strides_[axis] % dims_[axis]; };
        const auto centre = [&](int axis) {
            return (static_cast<double>(index(axis)) + 0.5) / static_cast<double>(dims_[axis]);
        };
        const double x = centre(axes_.column);
        const double y = centre(axes_.row);
        if (!axes_.channel || dims_[*axes_.channel] == 1) {
            return 0.3 * testCardAt(x, y, 0) + 0.6 * testCardAt(x, y, 1) + 0.1 * testCardAt(x, y, 2);
        }
        const bool isAlpha = dims_[*axes_.channel] == 4 && index(*axes_.channel) == 3;
        return isAlpha ? 1 : testCardAt(x, y, index(*axes_.channel));
    }

private:
    Dims dims_;
    Dims strides_;
    PictureAxes axes_;
};

std::pair<double, double> naturalRange(DType dtype) {
    if (!isInteger(dtype)) return {0, 1};
    if (byteSize(dtype) > 1) return {0, 100};
    return {lowestInteger(dtype), highestInteger(dtype)};
}

}  // namespace

std::vector<std::string_view> fillPatterns() {
    return {"zeros", "ones", "count", "ramp", "noise", "test_card"};
}

uint64_t seedOf(std::string_view text) {
    uint64_t seed = 0;
    for (const char c : text) seed = randomBitsAt(seed, static_cast<unsigned char>(c));
    return seed;
}

Tensor makeFill(const Fill& fill, DType dtype, const Dims& dims) {
    if (fill.pattern == "zeros" || fill.pattern == "ones") return Tensor::filled(dtype, dims, fill.pattern == "ones");
    Tensor tensor(dtype, dims);
    const auto [low, high] = fill.range.value_or(naturalRange(dtype));
    const auto paint = [&](const auto& pattern) {
        for (int64_t i = 0; i < tensor.count(); ++i) {
            const double value = low + (high - low) * pattern(i);
            tensor.set(i, isFloat(dtype) ? value : std::round(value));
        }
    };
    if (fill.pattern == "count") {
        for (int64_t i = 0; i < tensor.count(); ++i) tensor.set(i, i);
    } else if (fill.pattern == "ramp") {
        const auto last = static_cast<double>(std::max<int64_t>(tensor.count() - 1, 1));
        paint([&](int64_t i) { return static_cast<double>(i) / last; });
    } else if (fill.pattern == "noise" && dtype == DType::Float32) {
        // Layers seed millions of these for every preview.
        for (uint64_t i = 0; float& value : tensor.elements<float>())
            value = static_cast<float>(low + (high - low) * noiseAt(fill.seed, i++));
    } else if (fill.pattern == "noise") {
        paint([&](int64_t i) { return noiseAt(fill.seed, i); });
    } else {
        paint(TestCard(dims, fill.roles));
    }
    return tensor;
}

}  // namespace sw
