"""Compares Shapewire with ONNX Runtime on operators whose meaning changed between opsets, and on ONNX Runtime's own.

usage: compare_imports.py [PART OF A NAME]
Each model must also go to JSON and back with the same nodes. A whole run that passes rewrites recorded.jsonl, from
which the tests take ONNX Runtime's results.
"""

import json
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper
from peer import Mismatch, in_onnxruntime, in_shapewire, noise, recorded_tensor, require_same, shapewire, try_all
from runtime_operators import add_runtime_cases

cases = []


def case(op_type, opsets, *inputs, outputs=1, domain="", **attributes):
    """The first input is the model's, and the others are initializers."""
    for opset in opsets:
        cases.append({"name": f"{op_type}-{opset}-{len(cases)}", "op_type": op_type, "opset": opset,
                      "domain": domain, "inputs": inputs, "outputs": outputs, "attributes": attributes})


def ints(*values):
    return np.array(values, np.int64)


def floats(*values):
    return np.array(values, np.float32)


def axes_cases():
    x = noise(2, 3, 4)
    for op_type in ["Softmax", "LogSoftmax"]:
        case(op_type, [7, 11, 13], x)
        case(op_type, [7, 12, 13], x, axis=0)
        case(op_type, [11], x, axis=-2)
    for op_type in ["ReduceSum", "ReduceMean", "ReduceMax", "ReduceMin", "ReduceProd", "ReduceL2"]:
        case(op_type, [7, 18], x, keepdims=0)
        case(op_type, [7], x, axes=[0, 2])
        case(op_type, [11] if op_type == "ReduceSum" else [11, 17], x, axes=[-1], keepdims=0)
        case(op_type, [13] if op_type == "ReduceSum" else [18], x, ints(1))
    case("ReduceSum", [13], x, ints(), noop_with_empty_axes=1)
    case("ReduceMean", [18], x, ints())
    case("ArgMax", [7], x)
    case("ArgMin", [12], np.sign(x), axis=-1, keepdims=0, select_last_index=1)
    case("Squeeze", [7, 13], noise(1, 3, 1))
    case("Squeeze", [7, 11], noise(1, 3, 1), axes=[2])
    case("Squeeze", [13], noise(1, 3, 1), ints(-3))
    case("Unsqueeze", [7], x, axes=[0, 4])
    case("Unsqueeze", [11], x, axes=[-1, 1])
    case("Unsqueeze", [13], x, ints(-1, 1))
    case("Flatten", [7, 11], x, axis=2)
    case("Split", [7, 11], x, outputs=2, axis=2, split=[1, 3])
    case("Split", [7, 13], x, outputs=2, axis=2)
    case("Split", [18], noise(7), outputs=3, num_outputs=3)


def bounds_cases():
    x = noise(2, 3, 4)
    case("Clip", [7, 10], x, min=-1.0, max=0.5)
    case("Clip", [7], x, max=0.5)
    case("Clip", [11, 13], x, None, np.float32(0.5))
    case("Clip", [12], noise(6, dtype="int8"), np.int8(-3))
    case("Slice", [7, 9], x, starts=[1, -3], ends=[9, -1], axes=[1, 2])
    case("Slice", [9], x, starts=[1], ends=[2**63 - 1])
    case("Slice", [10, 13], x, ints(3), ints(-9), ints(2), ints(-2))
    case("Slice", [11], x, np.int32([1]), np.int32([3]), np.int32([-1]))
    for mode in ["constant", "edge", "reflect"]:
        case("Pad", [7], x, mode=mode, pads=[0, 1, 2, 0, 2, 0])
        case("Pad", [11], x, ints(0, 1, 2, 0, 2, 0), mode=mode)
    case("Pad", [10], x, pads=[0, -1, 1, 0, 1, -2], value=1.5)
    case("Pad", [18], x, ints(1, 2), np.float32(7), ints(-2))
    case("Pad", [19], x, ints(0, 1, 2, 0, 2, 0), mode="wrap")


def resize_cases():
    x = noise(1, 1, 4, 5)
    for mode in ["nearest", "linear"]:
        case("Upsample", [7], x, mode=mode, scales=[1.0, 1.0, 2.0, 1.5])
        case("Upsample", [9], x, floats(1, 1, 1.7, 2), mode=mode)
        case("Resize", [10], x, floats(1, 1, 1.7, 2), mode=mode)
        case("Resize", [10], x, floats(1, 1, 0.75, 0.6), mode=mode)
        case("Resize", [11], x, floats(), floats(1, 1, 1.7, 0.6), mode=mode)
        case("Resize", [11], x, floats(), floats(), ints(1, 1, 3, 7), mode=mode)
        case("Resize", [13], x, None, None, ints(1, 1, 6, 3), mode=mode, coordinate_transformation_mode="align_corners")
    case("Resize", [11], x, floats(), floats(1, 1, 2, 0.6), coordinate_transformation_mode="tf_half_pixel_for_nn")


def layer_cases():
    x = noise(1, 4, 3, 4)
    case("BatchNormalization", [7, 9, 15], x, noise(4), noise(4), noise(4), abs(noise(4)), momentum=0.8, epsilon=0.01)
    case("Dropout", [7, 10], noise(3), ratio=0.3)
    case("Dropout", [12], noise(3), np.float32(0.3), np.bool_(False))
    case("Gemm", [7, 11], noise(3, 2), noise(3, 4), noise(4), transA=1, alpha=0.5, beta=2.0)
    case("PRelu", [7, 9], x, noise(4, 1, 1))
    case("Sum", [7, 8], noise(3), noise(3), noise(3))
    case("DepthToSpace", [7, 11], x, blocksize=2)
    case("Conv", [7], x, noise(2, 4, 2, 3), auto_pad="SAME_LOWER", strides=[2, 1])
    case("Conv", [20], x, noise(2, 4, 1, 1), noise(5))
    for opset in [7, 11]:
        weights = noise(4, 1, 3, 3)
        case("ConvTranspose", [opset], x, weights, strides=[2, 2], auto_pad="SAME_UPPER")
        case("ConvTranspose", [opset], x, weights, strides=[2, 2], auto_pad="SAME_LOWER")
        case("ConvTranspose", [opset], x, weights, strides=[2, 2], output_shape=[6, 8])
    case("AveragePool", [7], x, kernel_shape=[2, 3], pads=[1, 1, 1, 1], count_include_pad=1)
    case("MaxPool", [7, 10], x, kernel_shape=[2, 3], strides=[2, 2], auto_pad="SAME_UPPER")
    case("LpPool", [7], x, kernel_shape=[2, 2], p=3)
    case("QuantizeLinear", [10], noise(6), np.float32(0.25), np.int8(-3))
    case("DequantizeLinear", [10], noise(6, dtype="uint8"), np.float32(0.25))


def make_model(case, results):
    names = ["" if array is None else f"x{k}" for k, array in enumerate(case["inputs"])]
    outputs = [f"y{k}" for k in range(case["outputs"])]

    def declare(name, array):
        return helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(array.dtype), array.shape)

    graph = helper.make_graph(
        [helper.make_node(case["op_type"], names, outputs, "n", domain=case["domain"], **case["attributes"])], "g",
        [declare("x0", case["inputs"][0])],
        list(map(declare, outputs, results)) or [helper.make_empty_tensor_value_info(name) for name in outputs],
        [numpy_helper.from_array(np.asarray(x), name) for name, x in zip(names[1:], case["inputs"][1:]) if name])
    opsets = {case["domain"]: 1, "": case["opset"]}
    return helper.make_model(graph, opset_imports=[helper.make_opsetid(*each) for each in opsets.items()], ir_version=9)


def outline(model):
    return ([(node.op_type, node.name, node.input, node.output) for node in model.graph.node], model.graph.input,
            model.graph.output, model.graph.initializer, model.opset_import, model.metadata_props)


def attempt(case, folder):
    path, back, inputs = folder / "model.onnx", folder / "back.onnx", {"x0": np.asarray(case["inputs"][0])}
    onnx.save(make_model(case, []), path)
    case["results"] = in_onnxruntime(path, inputs)
    onnx.save(make_model(case, case["results"]), path)
    require_same(in_shapewire(path, inputs), case["results"])
    shapewire("convert", path, folder / "graph.json")
    shapewire("convert", folder / "graph.json", back)
    if onnx.defs.has(case["op_type"], case["domain"]):
        onnx.checker.check_model(back)
    require_same(in_onnxruntime(back, inputs), case["results"])
    if outline(onnx.load(back)) != outline(onnx.load(path)):
        raise Mismatch("it came back with other nodes")


def recorded(case):
    def attribute(value):
        if isinstance(value, list) and isinstance(value[0], float):
            return {"floats": value}
        return {"float": value} if isinstance(value, float) else value

    return json.dumps({
        "name": case["name"], "source": f"ONNX Runtime {onnxruntime.__version__}", "op_type": case["op_type"],
        "domain": case["domain"], "opset": case["opset"],
        "attributes": {name: attribute(value) for name, value in case["attributes"].items()},
        "inputs": [None if array is None else recorded_tensor(array) for array in case["inputs"]],
        "outputs": [recorded_tensor(array) for array in case["results"]]}, separators=(",", ":"))


if __name__ == "__main__":
    for add in (axes_cases, bounds_cases, resize_cases, layer_cases):
        add()
    add_runtime_cases(case)
    if not try_all(cases, attempt, "".join(sys.argv[1:2])):
        sys.exit(1)
    if len(sys.argv) == 1:
        Path(__file__).with_name("recorded.jsonl").write_text("".join(recorded(case) + "\n" for case in cases))
