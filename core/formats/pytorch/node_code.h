#pragma once

#include "core/formats/pytorch/statements.h"
#include "core/tensor/error.h"

namespace sw::pytorch {

class GraphCode;
struct ClassCode;

/// An Error that names its node already.
class Refusal : public Error {
public:
    explicit Refusal(const Error& error) : Error(error) {}
};

/// What the rule of an operator reads and builds. A rule returns one Python expression, or throws an Error that says
/// why there is none.
class NodeCode {
public:
    NodeCode(GraphCode& graph, Slot slot);

    const NodeAt at;
    const Attributes& attrs;

    int inputCount() const { return static_cast<int>(at.graph.sources(at.slot).size()); }
    bool isWired(int port) const { return port < inputCount() && sourceOf(port).slot != noSlot; }
    int portOf(std::string_view attribute) const;
    /// These hold for any values of the params. Null if it is not known.
    const Fact* factIfKnown(int port) const;
    const Fact* result() const;
    const Fact& fact(int port) const;
    int rank() const { return fact(0).rank(); }
    /// The node that feeds a port, if nothing else reads it.
    std::optional<NodeCode> soleSource(int port) const;

    /// As a tensor; "None" where it is not wired.
    std::string input(int port) const;
    Texts inputs(int first = 0, int end = INT32_MAX) const;
    /// A Python number, if the input is one known value whose axes would add nothing to a result of this rank.
    std::optional<std::string> scalar(int port, int rank = 0) const;
    /// Its size as the constructor knows it.
    std::string sizeAhead(int port, int axis) const;
    /// Its size in `forward`.
    std::string size(int port, int axis) const;
    static std::string device() { return keyword("device", markOf(Mark::Device)); }

    // An attribute's code follows the params. Any that a rule reads from `attrs` alone is fixed at its present value.

    /// A number, written or wired. Empty if it is absent.
    std::string number(std::string_view attribute);
    /// Those of a list, if they can be said without the tensor that holds them.
    std::optional<Texts> entries(std::string_view attribute);
    /// A Python list in any case; "None" if it is absent.
    std::string list(std::string_view attribute);
    /// These two throw unless they are known.
    Dims integers(std::string_view attribute) const;
    std::vector<double> reals(std::string_view attribute) const;
    /// The elements of its result, if they are known without computing it.
    std::optional<std::string> knownResult();
    void fixUnwrittenParams();

    /// The constant at a port, if a layer may take it for its own. The entry has no name yet.
    std::optional<StoredTensor> wiredWeight(int port) const;
    bool isTrainable() const;
    /// Each returns the member's mark.
    std::string member(Member::Kind kind, std::string constructor, std::vector<StoredTensor> tensors = {});
    /// For a node that owns its weights.
    std::string layer(std::string constructor, std::vector<StoredTensor> more = {});
    /// The constructor of one use of its blocks, whose first input is at `firstPort`. Its tensors are added under
    /// `prefix`.
    std::string useOf(size_t index, int firstPort, const std::string& prefix, std::vector<StoredTensor>& tensors);
    Origin originOf(const Tensor& constant, std::optional<int> port = {}) const;

    bool isRead(int port) const;
    /// The rule's expression gives only its first output. Throws if another is read.
    void giveFirstOnly(std::string_view others);
    size_t givenCount() const { return givenCount_; }

private:
    Source sourceOf(int port) const { return at.graph.sources(at.slot)[port]; }
    std::optional<std::string> codeInForward(const Size& wanted) const;
    std::string written(const Value& asWritten, const Value& value, bool isWhole) const;

    GraphCode& graph_;
    std::vector<std::string_view> followed_;
    size_t givenCount_ = SIZE_MAX;
};

/// The elements of a wired weight at the positions that a function gives, in another shape.
StoredTensor rearranged(std::string name, StoredTensor weight, const Dims& dims,
                        const std::function<int64_t(int64_t)>& positionOf);

}  // namespace sw::pytorch
