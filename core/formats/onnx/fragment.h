#pragma once

#include <exception>

#include "core/formats/onnx/model.h"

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
struct Symbol {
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
    Symbol emit(std::string_view type, std::vector<Symbol> inputs, Fields attributes = {},
                std::optional<DType> result = {});
    /// Just as given, with an output for each of the types.
    std::vector<Symbol> append(Operation operation, const std::vector<Symbol>& inputs,
                               const std::vector<std::optional<DType>>& results);

    Symbol constant(Tensor tensor);
    Symbol scalar(DType dtype, Number value) { return constant(Tensor::filled(dtype, {}, value)); }
    Symbol integers(const Dims& values);
    Symbol cast(const Symbol& symbol, DType dtype);
    /// Add, Mul and the like, with a number of the symbol's type.
    Symbol withNumber(std::string_view type, const Symbol& symbol, Number number);
    /// Less, Greater, Equal and the like.
    Symbol compare(std::string_view type, const Symbol& a, const Symbol& b) {
        return emit(type, {a, b}, {}, DType::Bool);
    }
    Symbol transpose(const Symbol& symbol, const Dims& order);
    Symbol reshape(const Symbol& symbol, const Dims& dims) { return emit("Reshape", {symbol, integers(dims)}); }
    Symbol filled(const Symbol& shape, DType dtype, Number value);
    Symbol slice(const Symbol& symbol, const Dims& starts, const Dims& ends, const Dims& axes, const Dims& steps = {});
    /// `amounts` has every before, then every after.
    Symbol pad(const Symbol& symbol, const Dims& amounts, Number value);
    /// ReduceSum and the like, keeping the axes unless `attributes` say otherwise. No axes means all.
    Symbol reduce(std::string_view type, const Symbol& symbol, const Dims& axes, Fields attributes = {});
    Symbol clip(const Symbol& symbol, std::optional<Number> lowest, std::optional<Number> highest);
    /// As an input of Clip; left out if there is none.
    Symbol clipBound(const Symbol& data, const std::optional<Number>& bound);
    /// From a float, as our `cast` has it: ONNX leaves NaN and values out of range undefined.
    Symbol saturate(const Symbol& symbol, DType dtype);

    Fragment finish(const std::vector<Symbol>& results);

private:
    std::string freshName() { return std::to_string(nameCount_++); }

    Fragment fragment_;
    int nameCount_ = 0;
};

/// Throws Error if it is not known.
DType typeOf(const Symbol& symbol);

}  // namespace sw::onnx
