"""Small models of the kinds in public bug reports against other tools, for record_models.py."""

import numpy as np
from onnx import helper, numpy_helper

from peer import noise


def floats(values):
    return np.array(values, np.float32)


def ints(values):
    return np.array(values, np.int64)


def node(op, inputs, outputs="y", **attributes):
    """An input "_" is one that is left out."""
    return helper.make_node(op, [name.strip("_") for name in inputs.split()], outputs.split(), **attributes)


def sparse(name, values, indices, shape):
    return helper.make_sparse_tensor(
        numpy_helper.from_array(floats(values), name), numpy_helper.from_array(ints(indices)), shape)


def describe_attribute(model):
    model.graph.node[0].attribute[0].doc_string = "a remark"


def statistics(*shape):
    return {"scale": noise(*shape), "bias": noise(*shape), "mean": noise(*shape), "var": 1 + noise(*shape) ** 2}


def add_valid(case):
    x, image = {"x": noise(2, 3)}, {"x": noise(1, 2, 4, 6)}
    case("a ceil_mode window beyond the input",
         node("AveragePool", "x", kernel_shape=[1280, 1280], strides=[1280, 1280], ceil_mode=1), image)
    case("the same with named sizes", node("MaxPool", "x", kernel_shape=[3, 3], strides=[2, 2], ceil_mode=1),
         {"x": noise(1, 2, 2, 5)}, shapes={"x": [1, 2, "h", "w"]})
    case("beta 0 keeps NaN out", node("Gemm", "x w c", beta=0.0), x, {"w": noise(3, 4), "c": floats([np.nan])})
    for dtype in ["float16", "float32", "float64"]:
        extremes = {"x": np.array([-np.inf, 1, np.inf], dtype)}
        case(f"no upper bound in {dtype}", node("Clip", "x low"), extremes, {"low": np.array(0, dtype)})
    case("no lower bound in opset 7", node("Clip", "x", max=0.5), {"x": floats([-np.inf, 1])}, opset=7)
    case("large odd exponents", node("Pow", "x n"), {"x": floats([-1, -2, -1, -1, 1])},
         {"n": ints([2**40 + 1, 3, -2**30 - 1, 2**40, 2**40 + 1])})
    case("two standard opsets", node("Softmax", "x", axis=1), {"x": noise(2, 3, 4)}, opset=11,
         change=lambda model: model.opset_import.append(helper.make_opsetid("ai.onnx", 13)))
    case("an attribute's doc string", node("Softmax", "x", axis=0), x, change=describe_attribute)
    case("a constant's doc string",
         [node("Constant", "", "w", value=numpy_helper.from_array(noise(3))), node("Add", "x w")], x,
         change=describe_attribute)
    case("a private attribute", node("Relu", "x", **{"__origin": "block 1"}), x)
    case("a sparse initializer", node("Add", "x w"), x,
         change=lambda model: model.graph.sparse_initializer.append(sparse("w", [4, 5], [1, 5], [2, 3])))
    case("a sparse constant",
         [node("Constant", "", "w", sparse_value=sparse("v", [4, 5], [[0, 1], [1, 2]], [2, 3])), node("Add", "x w")], x)
    batch_norm = "x scale bias mean var"
    case("statistics for each position", node("BatchNormalization", batch_norm, spatial=0), image,
         statistics(2, 4, 6), opset=7)
    case("a batch of rank 1", node("BatchNormalization", batch_norm), {"x": noise(4)}, statistics(1))
    case("growing and shrinking in opset 10", node("Resize", "x s"), image, {"s": floats([1, 1, 1.7, 0.6])}, opset=10)
    case("scales as an input in opset 10", node("Resize", "x s"), {**image, "s": floats([1, 1, 0.6, 2])}, opset=10)
    case("scales that are empty as it runs", node("Resize", "x roi s sizes"), {**image, "s": floats([])},
         {"roi": floats([]), "sizes": ints([1, 2, 8, 12])}, opset=11, shapes={"s": ["k"]})
    case("linear resize of bytes", node("Resize", "x _ s", mode="linear"),
         {"x": noise(1, 1, 2, 3, dtype="uint8") // 2 * 16}, {"s": floats([1, 1, 2, 2])})
    for op in ["Div", "Mod", "Less", "Max"]:
        case(f"{op} of widened negatives", [node("Cast", "x", "t", to=7), node(op, "t n")],
             {"x": np.int32([-11, 11, -3, 0, -2**31])}, {"n": ints(3)})
    case("neither infinity", node("IsInf", "x", detect_negative=0, detect_positive=0), {"x": floats([np.inf, 1])})
    case("training that drops nothing", node("Dropout", "x ratio on"), x, {"ratio": floats(0), "on": np.array(True)})
    case("None for every free size", node("Relu", "x"), image, shapes={"x": ["None", 2, "None", "None"]})


def add_bent(case):
    """ONNX Runtime runs these, though they bend the specification."""
    x, image = {"x": noise(2, 3)}, {"x": noise(1, 2, 4, 6)}
    case("one name for two sizes", node("Add", "x z"), {**x, "z": noise(1, 3)},
         shapes={"x": ["batch", 3], "z": ["batch", 3]}, warning='for the size "batch"')
    case("an initializer twice", node("Add", "x w"), x, {"w": noise(3)}, warning="defined twice",
         change=lambda model: model.graph.initializer.append(numpy_helper.from_array(noise(3), "w")))
    case("a value without a name", node("Relu", "x"), x, warning="without a name",
         change=lambda model: model.graph.value_info.append(helper.make_tensor_value_info("", 1, [2, 3])))
    case("pads with auto_pad", node("MaxPool", "x", kernel_shape=[3, 3], auto_pad="SAME_UPPER", pads=[0, 0, 2, 2]),
         image, warning='"pads" is ignored')
    for shapes in [{}, {"x": [1, 2, "h", "w"]}]:
        case(f"a window beyond the input {shapes}", node("AveragePool", "x", kernel_shape=[7, 7], strides=[7, 7]),
             image, shapes=shapes, warning="spans 7")
    case("a whole output_shape", node("ConvTranspose", "x w", strides=[2, 2], output_shape=[1, 1, 8, 12]), image,
         {"w": noise(2, 1, 3, 3)}, warning="output_shape")
    case("reducing an axis twice", node("ReduceSum", "x axes"), x, {"axes": ints([1, -1])}, warning="twice")
    case("squeezing an axis twice", node("Squeeze", "x axes"), image, {"axes": ints([0, -4])}, warning="twice")
