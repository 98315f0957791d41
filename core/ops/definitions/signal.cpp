#include <cmath>
#include <numbers>

#include "core/ops/catalogue.h"
#include "core/ops/common.h"
#include "core/ops/indices.h"
#include "core/primitives/products.h"

// Fourier transforms and their tables. A last axis of 1 holds real numbers, and one of 2 complex ones.
namespace sw::ops {
namespace {

constexpr double fullTurn = 2 * std::numbers::pi;

/// Without an imaginary part where that is zero.
struct Complex {
    Ref real;
    std::optional<Ref> imaginary;

    template <typename View>
    Complex viewed(View view) const {
        return {view(real), imaginary ? std::optional(view(*imaginary)) : std::nullopt};
    }
};

Complex multiplied(const Complex& a, const Complex& b, Ref (*product)(Ref, Ref)) {
    if (!a.imaginary) return {product(a.real, b.real), product(a.real, *b.imaginary)};
    return {product(a.real, b.real) - product(*a.imaginary, *b.imaginary),
            product(a.real, *b.imaginary) + product(*a.imaginary, b.real)};
}

/// The matrix of exp(sign × 2πi × row × column / period), looked up so that no angle is rounded.
Complex rootsOfUnity(Ref like, int64_t rows, int64_t columns, int64_t period, int sign) {
    prim::Builder& builder = like.builder();
    const DType index = rows * columns < INT32_MAX ? DType::Int32 : DType::Int64;
    const Ref steps = prim::map(ScalarOp::Mod, {builder.iota(index, rows).withAxis(1) * builder.iota(index, columns),
                                                builder.scalar(index, period)});
    Tensor table(like.dtype(), {2, period});
    for (int64_t k = 0; k < period; ++k) {
        const double angle = sign * fullTurn * static_cast<double>(k) / static_cast<double>(period);
        table.set(k, std::cos(angle));
        table.set(period + k, std::sin(angle));
    }
    const auto part = [&](int64_t row) {
        return builder.constant(table).at(0, row).gather(0, steps.flat()).reshape({rows, columns});
    };
    return {part(0), part(1)};
}

/// The first `kept` frequencies of each row. A long row is taken as a matrix and transformed along both its axes.
Complex transformRows(const Complex& x, int sign, int64_t kept) {
    constexpr int64_t longestDirect = 512;
    const int64_t rows = x.real.dims()[0];
    const int64_t length = x.real.dims()[1];
    auto outer = static_cast<int64_t>(length > longestDirect ? std::sqrt(length) : 1);
    while (length % outer != 0) --outer;
    if (outer == 1) return multiplied(x, rootsOfUnity(x.real, length, kept, length, sign), prim::matmul);
    const int64_t inner = length / outer;
    const auto turned = [&](const Complex& each, int64_t down, int64_t across) {
        return each.viewed(
            [&](Ref part) { return part.reshape({rows, down, across}).moveAxis(2, 1).reshape({rows * across, down}); });
    };
    const Complex first = transformRows(turned(x, outer, inner), sign, outer).viewed([&](Ref part) {
        return part.reshape({rows, inner, outer});
    });
    const Complex twiddled =
        multiplied(first, rootsOfUnity(x.real, inner, outer, length, sign), [](Ref a, Ref b) { return a * b; });
    const Complex second = transformRows(turned(twiddled, inner, outer), sign, inner);
    return turned(second, outer, inner).viewed([&](Ref part) {
        return part.reshape({rows, length}).narrow(1, 0, kept);
    });
}

/// Along the last axis but one, which is cut or padded to `length`.
Ref fourier(Ref data, int64_t length, bool inverse, bool oneSided) {
    const int last = data.rank() - 1;
    const int64_t given = std::min(data.dims()[last - 1], inverse && oneSided ? length / 2 + 1 : length);
    Dims dims = data.dims();
    const int64_t rows = elementCount(Dims(dims.begin(), dims.end() - 2));
    const auto part = [&](int64_t index) {
        Ref values =
            data.at(last, index).narrow(last - 1, 0, given).reshape({rows, given}).pad({0, 0}, {0, length - given}, 0);
        if (!inverse || !oneSided) return values;
        // Each frequency stands for its mirror image too, unless it is its own.
        const Ref frequency = positionsAlong(data.builder(), values.dims(), 1);
        return prim::select(equal(frequency, 0) | equal(frequency * 2, length), values, values * 2);
    };
    dims[last - 1] = oneSided && !inverse ? length / 2 + 1 : length;
    const Complex result = transformRows({part(0), dims[last] == 2 ? std::optional(part(1)) : std::nullopt},
                                         inverse ? 1 : -1, dims[last - 1]);
    dims[last] = inverse && oneSided ? 1 : 2;
    const Ref joined =
        dims[last] == 1 ? result.real : prim::concat({result.real.withAxis(2), result.imaginary->withAxis(2)}, 2);
    return (inverse ? joined / length : joined).reshape(dims);
}

void requireSignal(const Rule& rule) {
    const Fact& data = rule.input(0);
    rule.requireFloat(0);
    rule.requireRankFrom(0, 2, "samples, and a last axis of 1 for real or 2 for complex ones");
    if (data.shape.back() != 1) rule.requireSize({0, data.rank() - 1}, 2, "complex numbers, or 1 for real ones");
}

Size positiveSize(const Rule& rule, std::string_view name, const Size& otherwise) {
    const Size size = rule.attrs.has(name) ? rule.size(name) : otherwise;
    if (size.isNumber() && size.number() < 1)
        Rule::failAttribute(name, "has {} for {}, which must be positive", size.number(), quote(name));
    return size;
}

std::vector<Fact> inferDft(const Rule& rule) {
    requireSignal(rule);
    Shape shape = rule.input(0).shape;
    const bool oneSided = rule.attrs.boolean("one_sided");
    const bool toReal = oneSided && rule.attrs.boolean("inverse");
    const std::optional<int> axis = rule.wiredAxis("axis", rule.input(0).rank());
    if (axis == rule.input(0).rank() - 1)
        Rule::failAttribute("axis", "cannot transform the last axis, which holds the parts of each number");
    if (axis) {
        const Size length = positiveSize(rule, "length", toReal ? (shape[*axis] - 1) * 2 : shape[*axis]);
        shape[*axis] = oneSided && !toReal ? floorDiv(length, 2) + 1 : length;
    } else {
        shape = unknownShape(shape.size());
    }
    shape.back() = toReal ? 1 : 2;
    return {withShape(rule.input(0), shape)};
}

std::vector<Ref> lowerDft(const Lowering& node) {
    const int beforeLast = node.input(0).rank() - 2;
    const int axis = node.axis("axis", beforeLast + 2);
    const bool inverse = node.attrs.boolean("inverse");
    const int64_t length = node.attrs.has("length") ? node.integer("length")
                           : inverse                ? node.resultDims()[axis]
                                                    : node.input(0).dims()[axis];
    return {fourier(node.input(0).widen().moveAxis(axis, beforeLast), length, inverse, node.attrs.boolean("one_sided"))
                .moveAxis(beforeLast, axis)
                .cast(node.resultType())};
}

std::vector<Fact> inferStft(const Rule& rule) {
    const Fact& data = rule.input(0);
    // PyTorch's exporter leaves out the last axis of a real signal.
    if (data.rank() == 2)
        rule.requireFloat(0);
    else
        requireSignal(rule);
    if (data.rank() != 2) rule.requireRank(0, 3, "batch, samples and the parts of each");
    if (!rule.isWired(1) && !rule.attrs.has("length")) Rule::failAttribute("length", R"(needs a window or a "length")");
    if (rule.isWired(1)) {
        rule.requireSameType(0, 1);
        rule.requireRank(1, 1, "its window");
    }
    const Size length = positiveSize(rule, "length", rule.isWired(1) ? rule.input(1).shape[0] : 1);
    if (rule.isWired(1)) rule.requireSize({1, 0}, length, "a window as long as a frame");
    const Size step = positiveSize(rule, "step", 1);
    const Size slack = data.shape[1] - length;
    if (slack.isNumber() && slack.number() < 0)
        Rule::failAtSize(Code::WindowTooLarge, {0, 1}, "has frames of {}, where its input has only {}",
                         toString(length), toString(data.shape[1]));
    const Size frames = step.isNumber() ? floorDiv(slack, step.number()) + 1 : Size::unknown();
    return {withShape(data,
                      {data.shape[0], frames, rule.attrs.boolean("one_sided") ? floorDiv(length, 2) + 1 : length, 2})};
}

std::vector<Ref> lowerStft(const Lowering& node) {
    const Ref data = node.input(0).rank() == 2 ? node.input(0).withAxis(2) : node.input(0);
    const int64_t length = node.isWired(1) ? node.input(1).count() : node.integer("length");
    const Dims cells{node.resultDims()[1], length};
    const Ref samples = positionsAlong(node.builder, cells, 0) * std::min(node.integer("step"), data.dims()[1]) +
                        positionsAlong(node.builder, cells, 1);
    Ref frames = data.widen().gather(1, samples.flat()).reshape({data.dims()[0], cells[0], length, data.dims()[2]});
    if (node.isWired(1)) frames = frames * node.input(1).widen().withAxis(1);
    return {fourier(frames, length, false, node.attrs.boolean("one_sided")).cast(node.resultType())};
}

std::vector<Ref> lowerWindowFunction(const Lowering& node) {
    Tensor window(node.resultType(), node.resultDims());
    const auto period = static_cast<double>(window.count() - (node.attrs.boolean("periodic") ? 0 : 1));
    const double mean = node.attrs.is("mode", "hann") ? 0.5 : node.attrs.is("mode", "hamming") ? 25.0 / 46 : 0.42;
    const double second = node.attrs.is("mode", "blackman") ? 0.08 : 0;
    for (int64_t k = 0; k < window.count(); ++k) {
        const double angle = period == 0 ? std::numbers::pi : fullTurn * static_cast<double>(k) / period;
        window.set(k, mean - (1 - mean - second) * std::cos(angle) + second * std::cos(2 * angle));
    }
    return {node.builder.constant(window)};
}

std::vector<Fact> inferMelMatrix(const Rule& rule) {
    positiveSize(rule, "sample_rate", 1);
    for (const std::string_view name : {"low", "high"}) {
        if (rule.attrs.isWired(name)) rule.requireWiredScalar(name, rule.input(rule.portOf(name)).dtype);
        if (const auto edge = rule.numbers(name, DType::Float64); edge && !(edge->at(0).real() >= 0))
            Rule::failAttribute(name, "needs a frequency for {} that is not negative", quote(name));
    }
    return {makeFact(rule.attrs.dtype("dtype"),
                     {floorDiv(positiveSize(rule, "length", 1), 2) + 1, positiveSize(rule, "bins", 1)})};
}

/// Triangles between whole frequencies, as ONNX lays them out.
std::vector<Ref> lowerMelMatrix(const Lowering& node) {
    Tensor matrix = Tensor::filled(node.resultType(), node.resultDims(), 0);
    const int64_t bins = matrix.dims()[1];
    const auto melOf = [&](std::string_view name) {
        return std::log10(1 + node.numbers(name, DType::Float64)->at(0).real() / 700);
    };
    const auto edge = [&, low = melOf("low"), high = melOf("high")](int64_t k) {
        const double hertz =
            700 * (std::pow(10, low + (high - low) * static_cast<double>(k) / static_cast<double>(bins + 2)) - 1);
        return std::floor(static_cast<double>(node.integer("length") + 1) * hertz /
                          static_cast<double>(node.integer("sample_rate")));
    };
    for (int64_t bin = 0; bin < bins; ++bin) {
        const double left = edge(bin);
        const double peak = edge(bin + 1);
        const double right = edge(bin + 2);
        for (int64_t row = 0; row < matrix.dims()[0]; ++row) {
            const auto at = static_cast<double>(row);
            if (at == peak)
                matrix.set(row * bins + bin, 1);
            else if (at > left && at < right)
                matrix.set(row * bins + bin, at < peak ? (at - left) / (peak - left) : (right - at) / (right - peak));
        }
    }
    return {node.builder.constant(matrix)};
}

AttributeSpec countAttribute(std::string_view name, std::string_view help, bool required = true) {
    return wirable(Wiring::DecidesShape, {.name = name, .help = help, .required = required, .minimum = 1});
}

AttributeSpec tableTypeAttribute() {
    AttributeSpec spec = optional(dtypeAttribute("The type of the elements."));
    spec.fallback = "float32";
    return spec;
}

Size fourierWork(const Rule&) {
    return 40;
}

}  // namespace

Operator dft() {
    using enum AttributeType;
    return {
        .name = "dft",
        .family = Family::Signal,
        .help =
            "The discrete Fourier transform along an axis. The last axis is 1 for real numbers or 2 for complex ones.",
        .aliases = "fft rfft irfft fourier spectrum",
        .inputs = {{{"data"}}},
        .attributes = {countAttribute("length", "The signal is cut or padded to this first.", false),
                       wirable(Wiring::DecidesShape, {"axis", Integer, "The axis to transform.", -2}),
                       {"inverse", Bool, "From frequencies back to the signal.", false},
                       {"one_sided", Bool,
                        "The signal is real, and only the first half of the frequencies is given or taken.", false}},
        .infer = inferDft,
        .lower = lowerDft,
        .caption = [](const Attributes& attrs) { return std::string(attrs.boolean("inverse") ? "inverse" : ""); },
        .work = fourierWork,
        .isRare = true};
}

Operator stft() {
    return {.name = "stft",
            .family = Family::Signal,
            .help = "The Fourier transform of each frame of a signal: batch × frames × frequencies × 2.",
            .aliases = "spectrogram fourier",
            .inputs = {{{"signal"}, {"window", true}}},
            .attributes = {countAttribute("step", "Samples from each frame to the next."),
                           countAttribute("length", "Of a frame. The window's if left out.", false),
                           {"one_sided", AttributeType::Bool, "Gives only the first half of the frequencies.", true}},
            .infer = inferStft,
            .lower = lowerStft,
            .start =
                [](const Fact* input) {
                    const int64_t length = std::clamp<int64_t>(sizeOr(input, 1, 16), 1, 256);
                    return Starter{{{"step", (length + 1) / 2}, {"length", length}}};
                },
            .work = fourierWork,
            .isRare = true};
}

Operator windowFunction() {
    return {.name = "window_function",
            .family = Family::Signal,
            .help = "A taper for the frames of a signal.",
            .aliases = "hannwindow hammingwindow blackmanwindow",
            .attributes = {{.name = "mode",
                            .type = AttributeType::Choice,
                            .help = "hamming has ONNX's 25/46.",
                            .required = true,
                            .words = {"hann", "hamming", "blackman"}},
                           countAttribute("length", "How many samples."),
                           {"periodic", AttributeType::Bool,
                            "Leaves out the last sample of a symmetric window one longer.", true},
                           tableTypeAttribute()},
            .infer =
                [](const Rule& rule) {
                    return std::vector{makeFact(rule.attrs.dtype("dtype"), {positiveSize(rule, "length", 1)})};
                },
            .lower = lowerWindowFunction,
            .caption = modeCaption,
            .start = [](const Fact*) { return Starter{{{"mode", "hann"}, {"length", 256}}}; },
            .isRare = true};
}

Operator melMatrix() {
    using enum AttributeType;
    return {.name = "mel_matrix",
            .family = Family::Signal,
            .help = "The weights that take a one-sided spectrum to mel bins: frequencies × bins.",
            .aliases = "melweightmatrix filterbank",
            .attributes = {countAttribute("bins", "How many."), countAttribute("length", "Of the transform."),
                           countAttribute("sample_rate", "In hertz."),
                           wirable(Wiring::DecidesShape, {"low", Real, "The lowest frequency, in hertz.", 0}),
                           wirable(Wiring::DecidesShape,
                                   {.name = "high", .type = Real, .help = "The highest.", .required = true}),
                           tableTypeAttribute()},
            .infer = inferMelMatrix,
            .lower = lowerMelMatrix,
            .start =
                [](const Fact*) {
                    return Starter{{{"bins", 40}, {"length", 256}, {"sample_rate", 16000}, {"high", 8000}}};
                },
            .isRare = true};
}

}  // namespace sw::ops
