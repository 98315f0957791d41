#include "core/ops/rule.h"

#include <algorithm>

#include "core/ops/spelling.h"

namespace sw {
namespace {

int checkedAxis(std::string_view name, int64_t axis, int rank) {
    if (axis >= -rank && axis < rank) return static_cast<int>(axis < 0 ? axis + rank : axis);
    const std::string range =
        rank == 0 ? "a scalar has no axes" : fmt::format("the axes at rank {} are {} to {}", rank, -rank, rank - 1);
    Rule::fail({Code::BadAxis, fmt::format("has {} for {}, but {}", axis, quote(name), range), {0}, std::string(name)});
}

}  // namespace

void Rule::warnUnused(std::string_view name, std::string_view because) const {
    warn({Code::BadAttribute, fmt::format("ignores {}, because {}", quote(name), because), {}, std::string(name)});
}

void Rule::warn(Problem problem) const {
    problem.severity = Severity::Warning;
    warnings_.push_back(std::move(problem));
}

void Rule::relate(const Size& a, const Size& b) const {
    if (relations_ && !a.isNumber() && !b.isNumber() && a != b) relations_->emplace_back(a, b);
}

void Rule::requireSize(PortAxis at, const Size& wanted, std::string_view what) const {
    const Shape& shape = input(at.port).shape;
    relate(shape[at.axis], wanted);
    if (!knownDifferent(shape[at.axis], wanted)) return;
    failAtSize(Code::ShapeMismatch, at, "needs {} along axis {} of {}, for {}", wanted.number(), at.axis,
               toString(shape), what);
}

Size Rule::size(std::string_view name) const {
    if (!attrs.isWired(name)) return attrs.integer(name);
    const Fact& wired = fact(portOf(name));
    if (!isInteger(wired.dtype) || knownDifferent(elementCount(wired.shape), 1))
        fail(Code::DTypeMismatch, {portOf(name)}, "needs a single integer for {}, not {}", quote(name),
             toString(wired));
    return elementsOf(wired).value_or(unknownShape(1))[0];
}

void Rule::requireIndices(int port) const {
    if (input(port).dtype == DType::Int32 || input(port).dtype == DType::Int64) return;
    fail(Code::DTypeMismatch, {port}, "needs int32 or int64 indices, not {}", toString(input(port).dtype));
}

void Rule::requireIntegers(int port) const {
    requireUnquantized(port);
    if (!isInteger(input(port).dtype))
        fail(Code::DTypeMismatch, {port}, "needs integers, not {}. Cast it first.", toString(input(port).dtype));
}

void Rule::requireBool(int port) const {
    if (input(port).dtype == DType::Bool) return;
    fail(Code::DTypeMismatch, {port}, "needs bool, not {}. Compare it with something, or cast it.",
         toString(input(port).dtype));
}

void Rule::requireAllOfOneType(std::initializer_list<int> ports) const {
    for (const int port : ports)
        if (isWired(port)) requireSameType(*ports.begin(), port);
}

std::optional<Shape> Rule::sizes(std::string_view name) const {
    if (!attrs.isWired(name)) return toShape(attrs.integers(name));
    const Fact& wired = fact(portOf(name));
    if (!isInteger(wired.dtype) || wired.rank() > 1) {
        fail(Code::DTypeMismatch, {portOf(name)}, "needs a vector of integers for {}, not {}", quote(name),
             toString(wired));
    }
    if (auto known = elementsOf(wired)) return known;
    const Size length = elementCount(wired.shape);
    if (!length.isNumber() || length.number() > mostKnownElements) return std::nullopt;
    return unknownShape(length.number());
}

std::optional<Shape> Rule::counts(std::string_view name) const {
    auto known = sizes(name);
    for (const Size& size : known.value_or(Shape())) {
        if (size.isNumber() && size.number() < 0)
            failAttribute(name, "has {} in {}, where nothing may be negative", size.number(), quote(name));
    }
    return known;
}

std::optional<Dims> Rule::integers(std::string_view name) const {
    const auto known = sizes(name);
    return known ? toDims(*known) : std::nullopt;
}

int Rule::axis(std::string_view name, int rank) const {
    return checkedAxis(name, attrs.integer(name), rank);
}

std::optional<int> Rule::wiredAxis(std::string_view name, int rank) const {
    const Size written = size(name);
    return written.isNumber() ? std::optional(checkedAxis(name, written.number(), rank)) : std::nullopt;
}

std::optional<std::vector<int>> Rule::axes(std::string_view name, int rank, Severity ifTwice) const {
    const auto written = integers(name);
    if (!written) return std::nullopt;
    std::vector<int> result;
    for (int64_t axis : *written) {
        result.push_back(checkedAxis(name, axis, rank));
        if (std::ranges::count(result, result.back()) == 1) continue;
        const std::string complaint = fmt::format("has axis {} twice in {}", result.back(), quote(name));
        if (ifTwice == Severity::Error) fail({Code::BadAxis, complaint, {0}, std::string(name)});
        warn({Code::Nonstandard, complaint + ", and counts it once", {}, std::string(name)});
        result.pop_back();
    }
    return attrs.has(name) ? result : allAxes(rank);
}

void Rule::requireEqualSizes(PortAxis portAndAxis, PortAxis other, std::string_view complaint,
                             std::string_view rule) const {
    const auto [port, axis] = portAndAxis;
    const auto [otherPort, otherAxis] = other;
    relate(input(port).shape[axis], input(otherPort).shape[otherAxis]);
    if (!knownDifferent(input(port).shape[axis], input(otherPort).shape[otherAxis])) return;
    fail({.code = Code::ShapeMismatch,
          .complaint = std::string(complaint),
          .ports = {port, otherPort},
          .clash = Clash{side(port, input(port).shape, axis), side(otherPort, input(otherPort).shape, otherAxis),
                         std::string(rule)}});
}

void Rule::requireLength(std::string_view name, int64_t count, std::string_view thing) const {
    const Value& value = attrs[name];
    if (!value.isList() || std::ssize(value.list()) == count) return;
    failAttribute(name, "has {} in {}, but needs {}: one for each {}",
                  counted(std::ssize(value.list()), "entry", "entries"), quote(name), count, thing);
}

void Rule::requireRank(int port, int rank, std::string_view because) const {
    if (input(port).rank() == rank) return;
    fail(Code::BadRank, {port}, "needs rank {} for {}, but is given {}, of rank {}", rank, because,
         toString(input(port).shape), input(port).rank());
}

void Rule::requireRankFrom(int port, int least, std::string_view because) const {
    if (input(port).rank() >= least) return;
    fail(Code::BadRank, {port}, "needs rank {} or more for {}, but is given {}, of rank {}", least, because,
         toString(input(port).shape), input(port).rank());
}

void Rule::requireWiredScalar(std::string_view name, DType dtype) const {
    if (!attrs.isWired(name)) return;
    const Fact& wired = fact(portOf(name));
    if (wired.dtype == dtype && !knownDifferent(elementCount(wired.shape), 1)) return;
    fail(wired.dtype == dtype ? Code::ShapeMismatch : Code::DTypeMismatch, {portOf(name)},
         "needs a single {} for {}, not {}", toString(dtype), quote(name), toString(wired));
}

void Rule::requireUnquantized(int port) const {
    if (input(port).quantization) {
        fail(Code::DTypeMismatch, {port}, "does not take a quantized tensor. Dequantize it first.");
    }
}

void Rule::requireNumbers(int port) const {
    requireUnquantized(port);
    if (input(port).dtype == DType::Bool) fail(Code::DTypeMismatch, {port}, "needs numbers, not bool. Cast it first.");
}

void Rule::requireFloat(int port) const {
    if (isFloat(input(port).dtype)) return;
    fail(Code::DTypeMismatch, {port}, "needs floats, not {}. {} it first.", toString(input(port).dtype),
         input(port).quantization ? "Dequantize" : "Cast");
}

void Rule::requireSameType(int port, int otherPort) const {
    if (input(port).dtype == input(otherPort).dtype) return;
    fail(Code::DTypeMismatch, {port, otherPort}, "needs inputs of one type, but is given {} and {}. Cast one of them.",
         toString(input(port).dtype), toString(input(otherPort).dtype));
}

Shape Rule::broadcast(std::span<const Shape> shapes) const {
    size_t rank = 0;
    for (const Shape& shape : shapes) rank = std::max(rank, shape.size());
    Shape result(rank, 1);
    for (size_t fromEnd = 1; fromEnd <= rank; ++fromEnd) {
        Size& merged = result[rank - fromEnd];
        int decider = 0;
        for (int port = 0; port < std::ssize(shapes); ++port) {
            const Shape& shape = shapes[port];
            if (shape.size() < fromEnd || shape[shape.size() - fromEnd] == 1) continue;
            const Size& size = shape[shape.size() - fromEnd];
            if (merged != 1 && knownDifferent(merged, size)) {
                const auto sideOf = [&](int k) {
                    return side(k, shapes[k], static_cast<int>(shapes[k].size() - fromEnd));
                };
                fail({.code = Code::BroadcastMismatch,
                      .complaint = "cannot broadcast its inputs",
                      .ports = {decider, port},
                      .clash = Clash{sideOf(decider), sideOf(port), "Sizes must be equal, or one of them 1."}});
            }
            if (merged == 1 || size.isNumber()) {
                merged = size;
                decider = port;
            } else if (!merged.isNumber() && merged != size) {
                relate(merged, size);
                merged = Size::unknown();  // Either name may turn out to be 1.
            }
        }
    }
    return result;
}

Clash::Side Rule::side(int port, const Shape& shape, int axis) {
    Clash::Side result{port, axis};
    for (const Size& size : shape) result.sizes.push_back(toString(size));
    return result;
}

}  // namespace sw
