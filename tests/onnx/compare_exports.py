"""Exports nodes at many opsets, and compares ONNX Runtime with Shapewire's reference backend.

usage: compare_exports.py [PART OF A NAME]
Each file must pass ONNX's full check, and open again as the node that it came from. The nodes are those of
tests/cases/layers.jsonl, and random windows, types and wirings.
"""

import json
import sys
from pathlib import Path

import numpy as np
import onnx
from peer import Mismatch, in_onnxruntime, in_shapewire, noise, require_same, rng, shapewire, try_all

OPSETS = {7: 3, 9: 4, 10: 5, 11: 6, 13: 7, 17: 8, 19: 9, 22: 10, 23: 11}  # Each with its IR version.
NUMBERS = ["float32", "float16", "int8", "uint8", "int32", "int64"]
cases = []


def pick(*choices):
    return choices[rng.integers(len(choices))]


def between(low, high, count):
    return rng.integers(low, high + 1, count).tolist()


def case(op, attrs, *inputs, outputs=1, named=False, known=0):
    """With `named`, the first input's sizes are names. The last `known` inputs are constants."""
    nodes, feeds = [], {}
    for k, array in enumerate(map(np.asarray, inputs)):
        shape = [f"size{axis}" for axis in range(array.ndim)] if named and k == 0 else array.shape
        nodes.append({"id": f"x{k}", "op": "input", "attrs": {"dtype": array.dtype.name, "shape": shape}})
        if k < len(inputs) - known:
            feeds[f"x{k}"] = array
        else:
            nodes[-1]["op"], nodes[-1]["attrs"]["values"] = "constant", array.ravel().tolist()
    nodes.append({"id": "n", "op": op, "attrs": attrs, "inputs": [node["id"] for node in nodes]})
    nodes += [{"id": f"y{k}", "op": "output", "inputs": [["n", k]]} for k in range(outputs)]
    types = " ".join(f"{array.dtype}{list(array.shape)}" for array in map(np.asarray, inputs))
    cases.append({"name": f"{len(cases)} {op} {attrs} {types}{' named' * named}", "nodes": nodes, "inputs": feeds})


def recorded_cases():
    for line in (Path(__file__).parents[1] / "cases/layers.jsonl").read_text().splitlines():
        recorded = json.loads(line)
        inputs = {name: np.array([float(v) if isinstance(v, str) else v for v in plain["values"]], plain["dtype"])
                  .reshape(plain["shape"]) for name, plain in recorded["inputs"].items()}
        if "outputs" in recorded:
            cases.append({"name": recorded["name"], "nodes": recorded["graph"]["nodes"], "inputs": inputs})


def random_window(kernel):
    dilations = between(1, pick(1, 2), len(kernel))
    pairs = [between(0, (size - 1) * step, 2) for size, step in zip(kernel, dilations)]
    return {"strides": between(1, 3, len(kernel)), "dilations": dilations, "layout": pick("NHWC", "NCHW"),
            "padding": pick("valid", "same", "same_lower", pairs, pairs), "activation": pick("none", "none", "relu6")}


def picture(attrs, channels, axes, dtype="float32"):
    x = noise(2, channels, *between(5, 8, axes), dtype=dtype)
    return x if attrs.get("layout") == "NCHW" else np.moveaxis(x, 1, -1).copy()


def window_cases():
    for _ in range(120):
        kernel, mode = between(1, 3, pick(1, 2, 2, 3)), pick("avg", "avg", "max", "l2", "lp")
        attrs = {"mode": mode, "kernel": kernel, **random_window(kernel), "ceil_mode": pick(False, True),
                 "count_include_pad": pick(False, True), "p": pick(2, 1.5)}
        attrs = pick(*[attrs] * 7, {"mode": mode, "kernel": "global", "layout": attrs["layout"]})
        dtype = pick("float32", pick(*NUMBERS[:2 if mode[0] == "l" else None]))
        case("pool", attrs, picture(attrs, 2, len(kernel), dtype), named=pick(False, True))
    for _ in range(60):
        kernel = between(1, 3, pick(1, 2, 2, 3))
        attrs = {**random_window(kernel), "groups": pick(1, 2), "transposed": pick(False, True)}
        x, weights = picture(attrs, 4, len(kernel)), noise(4, 4 // attrs["groups"], *kernel)
        if attrs["transposed"]:
            attrs |= pick({}, {"output_padding": between(0, 2, len(kernel))}, {"output_shape": [9] * len(kernel)})
        case("conv", attrs, x, weights, noise(4), named="output_shape" not in attrs and pick(False, True))


def type_cases(dtype):
    x, other = noise(2, 4, 2, 4, dtype=dtype), noise(4, dtype=dtype)
    case("select", {}, noise(2, 1, dtype="bool"), x, other)
    case("eltwise", {"mode": pick("le", "ne", "gt"), "output_padding": [[0, 1]] * 4}, x, other)
    case("space_to_batch", {"block": [3, 2], "padding": [[1, 1], [0, 0]]}, x, named=True)
    case("batch_to_space", {"block": [1, 2], "crops": [[1, 0], [0, 1]], "layout": "NCHW"}, x, named=True)
    case("space_to_depth", {"block": 2, "layout": pick("NHWC", "NCHW")}, x, named=pick(False, True))
    case("depth_to_space", {"block": 2, "order": pick("DCR", "CRD"), "layout": pick("NHWC", "NCHW")}, x)
    case("triangle", {"upper": False, "diagonal": 1}, x)
    case("pad", {"padding": [[1, 2]], "axes": [-1], "mode": pick("edge", "reflect", "constant")}, x)
    case("tile", {"repeats": [1, 2, 1, 2]}, x)
    case("flatten", {"axis": -1}, x)
    case("reduce", {"mode": "max", "axes": [-1, 1]}, x)
    case("cast", {"dtype": pick(*NUMBERS, "bool")}, x)
    case("filled", {"dtype": dtype, "value": 1, "shape": "wired"}, np.int32([2, 3]))
    if dtype == "bool":
        return
    for mode in ["sum", "mean", "prod", "l2", "argmin"]:
        case("reduce", {"mode": mode, "axes": [2], "keep_dims": False}, x)
    for mode in ["abs", "neg", "sign"]:
        case("unary", {"mode": mode}, x)
    for mode in ["mean", "min", "floor_mod", "mod", "squared_diff"]:
        case("eltwise", {"mode": mode, "activation": pick("none", "relu")}, x, np.where(other == 0, 3, other))
    case("eltwise", {"mode": "pow", "exponent_dtype": "int8"}, x, np.int8([0, 1, 2, 3]))
    case("activation", {"mode": "relu"}, x)
    case("activation", {"mode": "prelu"}, other, x)
    case("clip", {"min": -300, "max": "wired"}, x, other[0])
    case("matmul", {}, x, other)


def wiring_cases():
    x, axis = noise(2, 4, 3, 4), np.int64([1])
    case("slice", {"starts": "wired", "ends": [3], "axes": [-1]}, x, np.int32(1))
    case("squeeze", {"axes": "wired"}, noise(2, 1), axis, known=1)
    case("reduce", {"mode": "mean", "axes": "wired"}, x, axis)
    case("reduce", {"mode": "argmax", "axes": "wired", "last_index": True}, np.sign(x), axis, known=1)
    case("reduce", {"mode": "l2", "skip_if_no_axes": True}, x)
    case("split", {"axis": -1, "sizes": "wired", "parts": 2}, x, np.int64([1, 3]), outputs=2)
    case("split", {"axis": 2, "parts": 2}, x, outputs=2, named=True)
    case("split", {"axis": 1, "parts": 3}, x, outputs=3)
    case("pad", {"padding": "wired", "value": "wired", "axes": [2]}, x, np.int64([1, 2]), np.float32(5))
    case("shape_of", {"start": 1, "end": -1, "count": True}, x, named=True)
    case("range", {"dtype": "float16", "limit": "wired", "step": 0.5}, np.float16(3))
    case("cast", {"dtype": "int32"}, np.float32([np.nan, 3e9, -3e9, -1.5]))
    for mode in ["nearest", "linear", "cubic"]:
        case("resize", {"mode": mode, "axes": [-2, -1], "sizes": [5, 3]}, x, named=True)
        case("resize", {"mode": mode, "axes": [1, 2], "scales": [2, 2]}, x)
        case("resize", {"mode": mode, "axes": [1, 3], "scales": "wired"}, x, np.float32([1.5, 2]))
        case("resize", {"mode": mode, "scales": [1, 1, 2, 3], "coordinates": "asymmetric", "rounding": "floor"}, x)
    for log, flatten in [(False, False), (True, True)]:
        case("softmax", {"axis": 1, "log": log, "flatten": flatten}, x, named=True)
    for layout in ["NHWC", "NCHW"]:
        case("lrn", {"size": pick(2, 3), "alpha": 0.5, "layout": layout}, x)
        case("normalize", {"mode": "instance", "layout": layout}, x, named=True)
        case("normalize", {"mode": "group", "groups": 2, "layout": layout}, x, noise(2), noise(4))
        case("normalize", {"mode": "batch", "layout": layout}, x.astype("float16"), *abs(noise(4, 4)))
    case("normalize", {"mode": "layer", "axis": 2, "statistics": True}, x, noise(3, 4), outputs=3)
    case("normalize", {"mode": "layer", "axis": 2}, x, noise(4))
    case("normalize", {"mode": "rms"}, x, noise(4))
    case("dense", {"transpose_data": True, "alpha": 2, "beta": 3}, x, noise(3, 5), noise(5))
    case("dense", {}, noise(2, 3), noise(3, 5))
    case("quantize", {"dtype": "int8", "scale": "wired", "zero_point": 3}, x, np.float32([1, 2, 0.5, 0.25]))
    case("quantize", {"dtype": "uint8", "scale": 0.25, "zero_point": "wired"}, x, np.uint8([9]))
    case("dequantize", {"scale": "wired", "zero_point": 3}, noise(2, 3, dtype="int32"), np.float16([1, 2, 0.5]))


def attempt(case, folder):
    path, model = folder / "graph.json", folder / "model.onnx"
    graph = {"shapewire": 1, "nodes": case["nodes"]}
    path.write_text(json.dumps(graph))
    expected = in_shapewire(path, case["inputs"])
    for opset, ir_version in OPSETS.items():
        remembered = {"ir_version": ir_version, "opsets": {"": opset}, "graph": {"name": "g"}}
        path.write_text(json.dumps(graph | {"onnx": remembered}))
        try:
            shapewire("convert", path, model)
            onnx.checker.check_model(model, full_check=True)
            require_same(in_onnxruntime(model, case["inputs"]), expected)
            nodes = json.loads(shapewire("check", model, "--json"))["nodes"]
            if {(node["id"], node["op"]) for node in nodes} != {(node["id"], node["op"]) for node in case["nodes"]}:
                raise Mismatch(f"it came back as {[node['op'] for node in nodes]}")
        except Exception as error:
            raise Mismatch(f"opset {opset}: {error}") from None


if __name__ == "__main__":
    recorded_cases()
    window_cases()
    for dtype in [*NUMBERS, "bool"]:
        type_cases(dtype)
    wiring_cases()
    sys.exit(not try_all(cases, attempt, "".join(sys.argv[1:2])))
