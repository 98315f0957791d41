#pragma once

#include <fmt/core.h>

#include "core/ops/node_view.h"
#include "core/tensor/error.h"

namespace sw {

/// What a shape rule or a `validate` sees, and how it objects. The `fail` functions end the rule, and the
/// complaints that they take continue a sentence that begins with the node.
class Rule : public NodeView {
public:
    /// Thrown by `fail`, and caught by whoever runs the rule.
    struct Failure {
        Problem problem;
    };

    /// For `validate`, every one of `inputs` is null.
    Rule(const Attributes& attributes, std::span<const Fact* const> inputs, const Attachment* data,
         std::vector<Problem>& warnings, std::vector<Relation>* relations = nullptr)
        : NodeView(attributes, inputs, data), warnings_(warnings), relations_(relations) {}

    const Fact& input(int port) const { return fact(port); }
    Rule withInputs(std::span<const Fact* const> inputs) const {
        return {attrs, inputs, attachment, warnings_, relations_};
    }

    /// An attribute's list of integers, written or wired. One that is wired may have unknown entries, or be empty
    /// for want of a length.
    std::optional<Shape> sizes(std::string_view name) const;
    /// Likewise, with none negative.
    std::optional<Shape> counts(std::string_view name) const;
    /// Empty unless all of them are known.
    std::optional<Dims> integers(std::string_view name) const;
    /// Those axes, each once and counted from the front; all of them if the attribute is absent.
    std::optional<std::vector<int>> axes(std::string_view name, int rank, Severity ifTwice = Severity::Error) const;

    [[noreturn]] static void fail(Problem problem) { throw Failure{std::move(problem)}; }
    template <typename... Args>
    [[noreturn]] static void fail(Code code, std::vector<int> ports, fmt::format_string<Args...> complaint,
                                  Args&&... args) {
        fail({code, fmt::format(complaint, std::forward<Args>(args)...), std::move(ports)});
    }
    template <typename... Args>
    [[noreturn]] static void failAttribute(std::string_view name, fmt::format_string<Args...> complaint,
                                           Args&&... args) {
        fail({Code::BadAttribute, fmt::format(complaint, std::forward<Args>(args)...), {}, std::string(name)});
    }
    template <typename... Args>
    [[noreturn]] static void failAtSize(Code code, PortAxis size, fmt::format_string<Args...> complaint,
                                        Args&&... args) {
        fail({.code = code,
              .complaint = fmt::format(complaint, std::forward<Args>(args)...),
              .ports = {size.port},
              .size = size});
    }
    /// Two axes whose sizes must be equal. It objects only if they are known to differ.
    void requireEqualSizes(PortAxis portAndAxis, PortAxis other, std::string_view complaint,
                           std::string_view rule) const;
    /// Notes that two sizes should be equal, if names keep that from being known.
    void relate(const Size& a, const Size& b) const;
    /// Fails if the size is known to differ from what `what` calls for.
    void requireSize(PortAxis at, const Size& wanted, std::string_view what) const;

    void warn(Problem problem) const;
    /// For an attribute that is written but has no effect.
    void warnUnused(std::string_view name, std::string_view because) const;

    /// The attribute's axis, counted from the front.
    int axis(std::string_view name, int rank) const;
    /// Likewise for one that may be wired. Empty while its value is not known.
    std::optional<int> wiredAxis(std::string_view name, int rank) const;
    /// If the attribute is a list, it must have one entry for each `thing`.
    void requireLength(std::string_view name, int64_t count, std::string_view thing) const;
    void requireRank(int port, int rank, std::string_view because) const;
    void requireRankFrom(int port, int least, std::string_view because) const;
    /// The attribute, if it is wired, must be one value of this type.
    void requireWiredScalar(std::string_view name, DType dtype) const;
    void requireUnquantized(int port) const;
    /// Not bool, and not quantized.
    void requireNumbers(int port) const;
    void requireFloat(int port) const;
    /// int32 or int64.
    void requireIndices(int port) const;
    void requireBool(int port) const;
    void requireIntegers(int port) const;
    /// Each of those that is wired has the first one's type.
    void requireAllOfOneType(std::initializer_list<int> ports) const;

    /// An integer attribute, written or wired as one value.
    Size size(std::string_view name) const;
    void requireSameType(int port, int otherPort) const;

    /// The shape to which those of the first inputs broadcast.
    Shape broadcast(std::span<const Shape> shapes) const;
    static Clash::Side side(int port, const Shape& shape, int axis);

private:
    std::vector<Problem>& warnings_;
    std::vector<Relation>* relations_;
};

/// Runs a rule, or work that objects as one does, and adds the objection to `problems`.
template <typename Work>
void collectFailure(std::vector<Problem>& problems, Work work) {
    try {
        work();
    } catch (const Rule::Failure& failure) {
        problems.push_back(failure.problem);
    } catch (const SizeOverflow&) {
        problems.push_back({Code::TooLarge, "is too large: a size, or its count of bytes, does not fit 63 bits"});
    } catch (const Error& error) {
        problems.push_back({Code::TooLarge, fmt::format("cannot be computed: {}", error.what())});
    }
}

inline Fact makeFact(DType dtype, Shape shape, std::optional<Quantization> quantization = {}) {
    return {{dtype, std::move(shape), quantization}};
}

/// The same elements' type, in another shape.
inline Fact withShape(const Fact& fact, Shape shape) {
    return makeFact(fact.dtype, std::move(shape), fact.quantization);
}

/// The type and shape, without any known value.
inline Fact alike(const Fact& fact) {
    return withShape(fact, fact.shape);
}

/// In a rule's results, a size that the lowering finds from values. All such sizes of one node are the same.
inline Size foundSize() {
    return Size::own("");
}

inline Shape unknownShape(size_t rank) {
    return Shape(rank, Size::unknown());
}

}  // namespace sw
