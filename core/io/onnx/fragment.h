#pragma once

#include <exception>

#include "core/io/onnx/model.h"

namespace sw::onnx {

/// The operations that say one of our nodes. Its tensors have names of its own, which `inputName` begins.
struct Fragment {
    std::vector<Operation> operations;
    std::vector<std::pair<std::string, Tensor>> constants;
    std::vector<std::string> results;

    static std::string inputName(int port) { return "input " + std::to_string(port); }
};

/// Thrown where the opset is too old to say a node.
struct NeedsOpset : std::exception {
    explicit NeedsOpset(int wanted) : version(wanted) {}

    int version;
};

/// A tensor of a fragment. One without a name is an optional input left out.
struct Term {
    std::string name;
    std::optional<DType> dtype;
};

/// Builds a fragment that ONNX's checker and ONNX Runtime both accept at an opset.
class FragmentBuilder {
public:
    explicit FragmentBuilder(int version) : opset(version) {}

    const int opset;

    void need(int version) const {
        if (opset < version) throw NeedsOpset(version);
    }

    /// Where the operator does not take the data's type, it runs in a wider one between casts. The result has the
    /// data's type unless told otherwise.
    Term emit(std::string_view type, std::vector<Term> inputs, Fields attributes = {},
              std::optional<DType> result = {});
    /// Just as given, with an output for each of the types.
    std::vector<Term> append(Operation operation, const std::vector<Term>& inputs,
                             const std::vector<std::optional<DType>>& results);

    Term constant(Tensor tensor);
    Term scalar(DType dtype, Number value) { return constant(Tensor::filled(dtype, {}, value)); }
    Term integers(const Dims& values);
    Term cast(const Term& term, DType dtype);
    /// Add, Mul and the like, with a number of the term's type.
    Term withNumber(std::string_view type, const Term& term, Number number);
    /// Less, Greater, Equal and the like.
    Term compare(std::string_view type, const Term& a, const Term& b) { return emit(type, {a, b}, {}, DType::Bool); }
    Term transpose(const Term& term, const Dims& order);
    Term reshape(const Term& term, const Dims& dims) { return emit("Reshape", {term, integers(dims)}); }
    Term filled(const Term& shape, DType dtype, Number value);
    Term slice(const Term& term, const Dims& starts, const Dims& ends, const Dims& axes, const Dims& steps = {});
    /// `amounts` has every before, then every after.
    Term pad(const Term& term, const Dims& amounts, Number value);
    /// ReduceSum and the like, keeping the axes unless `attributes` say otherwise. No axes means all.
    Term reduce(std::string_view type, const Term& term, const Dims& axes, Fields attributes = {});
    Term clip(const Term& term, std::optional<Number> lowest, std::optional<Number> highest);
    /// From a float, as our `cast` has it: ONNX leaves NaN and values out of range undefined.
    Term saturate(const Term& term, DType dtype);

    Fragment finish(const std::vector<Term>& results);

private:
    std::string freshName() { return std::to_string(nameCount_++); }

    Fragment fragment_;
    int nameCount_ = 0;
};

/// Throws Error if it is not known.
DType typeOf(const Term& term);

}  // namespace sw::onnx
