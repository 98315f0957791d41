"""Records what PyTorch and NumPy give for the operators beyond the founding ones, as layers.jsonl.

ONNX's own cases reach these operators only channels-first and with wired attributes, so this covers the other forms.
"""

import numpy as np
import torch
import torch.nn.functional as F
from recording import Table, noise

table = Table("layers")
record = table.record


def last(function):
    """The channels-last form of a channels-first function."""
    return lambda x, *rest: function(x.movedim(-1, 1), *rest).movedim(1, -1)


def layers():
    x = noise(2, 5, 6, 4)
    record("conv", {"padding": "same", "activation": "relu6"}, [x, noise(3, 4, 3, 3), noise(3)],
           last(lambda *a: F.relu6(F.conv2d(*a, padding=1))))
    record("conv", {"strides": [2, 1], "dilations": [1, 2], "groups": 2, "padding": [[1, 1], [2, 2]]},
           [x, noise(6, 2, 2, 3)], last(lambda x, w: F.conv2d(x, w, None, (2, 1), (1, 2), (1, 2), 2)))
    record("conv", {"padding": "same"}, [noise(1, 7, 2), noise(2, 2, 4)],
           last(lambda x, w: F.conv1d(F.pad(x, (1, 2)), w)))
    record("conv", {}, [noise(1, 3, 4, 3, 2), noise(2, 2, 2, 3, 1)], last(F.conv3d))
    record("conv", {"transposed": True, "strides": [2, 2], "groups": 2, "padding": [[1, 1], [0, 0]],
                    "output_padding": [1, 0]}, [noise(1, 3, 3, 4), noise(4, 3, 3, 2), noise(6)],
           last(lambda *a: F.conv_transpose2d(*a, 2, (1, 0), (1, 0), 2)))
    record("dense", {"transpose_weights": True, "activation": "relu"}, [noise(2, 3, 5), noise(4, 5), noise(4)],
           lambda *a: F.relu(F.linear(*a)))
    record("dense", {}, [noise(5), noise(5, 3)], torch.matmul)
    for a, b in [((4,), (4,)), ((2, 1, 3, 4), (3, 4, 2)), ((4,), (2, 4, 3)), ((2, 3, 4), (4,))]:
        record("matmul", {}, [noise(*a), noise(*b)], torch.matmul)
    record("matmul", {}, [noise(2, 3, 4, dtype="int32"), noise(4, 5, dtype="int32")], torch.matmul)
    scale, bias = noise(4), noise(4)
    record("normalize", {"mode": "instance"}, [x], last(F.instance_norm))
    record("normalize", {"mode": "group", "groups": 2}, [x, scale, bias], last(lambda x, *a: F.group_norm(x, 2, *a)))
    record("normalize", {"mode": "batch"}, [x, scale, bias, noise(4), np.abs(noise(4)) + 1],
           last(lambda x, s, b, m, v: F.batch_norm(x, m, v, s, b)))
    record("normalize", {"mode": "layer", "axis": 2}, [x + 100], lambda x: F.layer_norm(x.double(), (6, 4)).float())
    record("normalize", {"mode": "rms"}, [x, scale], lambda x, s: F.rms_norm(x, (4,), s, 1e-5))
    record("lrn", {"size": 3, "alpha": 0.5}, [x], last(lambda x: F.local_response_norm(x, 3, 0.5)))
    record("pool", {"mode": "lp", "p": 3, "kernel": [2, 2], "strides": [2, 2]}, [x],
           last(lambda x: F.lp_pool2d(x.abs(), 3, 2)))
    record("softmax", {"axis": 1, "log": True}, [x * 100], lambda x: F.log_softmax(x, 1))
    record("softmax", {"axis": 2, "flatten": True}, [x], lambda x: F.softmax(x.flatten(2), 2).reshape(x.shape))
    for mode, name in [("linear", "bilinear"), ("cubic", "bicubic")]:
        record("resize", {"mode": mode, "sizes": [7, 4], "axes": [1, 2]}, [x],
               last(lambda x: F.interpolate(x, (7, 4), mode=name)))
    record("resize", {"scales": [1, 2, 3, 1]}, [noise(1, 2, 2, 3, dtype="uint8")],
           lambda x: x.repeat_interleave(2, 1).repeat_interleave(3, 2))


def maps():
    far = np.float32([-200, -90, -20, -8, -3, -0.5, 0, 0.25, 3, 8, 20, 90, 200])
    for mode in "relu leaky_relu elu selu gelu sigmoid silu mish softplus tanh".split():
        record("activation", {"mode": mode}, [far], getattr(F, mode))
    record("activation", {"mode": "gelu_tanh"}, [far], lambda x: F.gelu(x, approximate="tanh"))
    record("activation", {"mode": "hard_swish"}, [far], F.hardswish)
    for mode in "abs neg sign".split():
        record("unary", {"mode": mode}, [np.int8([-127, -1, 0, 5])], getattr(torch, mode))
    record("clip", {"min": -1.5, "max": 2}, [far], lambda x: x.clamp(-1.5, 2))
    record("clip", {"min": 3, "max": 300}, [np.uint8([0, 4, 255])], lambda x: x.clamp(3, 255))
    record("eltwise", {"mode": "mean"}, [noise(3), noise(2, 1), noise(3)], lambda a, b, c: (a + b + c) / 3)
    record("select", {}, [noise(3, 1) > 0, noise(4, dtype="int8"), noise(3, 4, dtype="int8")], torch.where)
    record("dequantize", {"scale": 0.5, "zero_point": 3}, [noise(4, dtype="int8")], lambda x: (x - 3) * 0.5)


def movements():
    x = noise(2, 4, 6, 3, dtype="int32")
    record("reshape", {"shape": [0, -1, 2]}, [x], lambda x: x.reshape(2, -1, 2))
    record("flatten", {"axis": -1}, [x], lambda x: x.reshape(-1, 3))
    record("squeeze", {}, [noise(1, 3, 1)], torch.squeeze)
    record("unsqueeze", {"axes": [-1, 0]}, [noise(2)], lambda x: x[None, :, None])
    record("transpose", {"order": [0, -1, 1, 2]}, [x], lambda x: x.permute(0, 3, 1, 2))
    record("expand", {"shape": [2, 1, 3]}, [noise(4, 1)], lambda x: x.expand(2, 4, 3))
    record("tile", {"repeats": [2, 3]}, [noise(2, 2)], lambda x: x.repeat(2, 3))
    record("concat", {"axis": 1}, [noise(2, 1), noise(2, 0), noise(2, 3)], lambda *a: torch.cat(a, 1))
    record("split", {"axis": 2, "sizes": [1, 5]}, [x], lambda x: x.split([1, 5], 2))
    record("split", {"parts": 3}, [noise(7)], lambda x: x.chunk(3))
    record("slice", {"starts": [-1, 1], "ends": [-99, 99], "axes": [2, 1], "steps": [-2, 2]}, [x],
           lambda x: x.numpy()[:, 1::2, ::-2])
    record("gather", {"axis": 2}, [x, np.int32([[5, -6], [-1, 2]])], lambda x, i: x[:, :, i])
    record("triangle", {"upper": False, "diagonal": -1}, [x], lambda x: x.tril(-1))
    record("pad", {"padding": [[1, -2]], "axes": [2], "value": 7}, [x], lambda x: F.pad(x, (0, 0, 1, -2), value=7))
    for mode in "edge reflect wrap".split():
        record("pad", {"padding": [[1, 0], [2, 3]], "mode": mode}, [noise(2, 4)],
               lambda x: np.pad(x.numpy(), [(1, 0), (2, 3)], mode))
    record("depth_to_space", {"block": 2, "order": "CRD"}, [noise(1, 2, 3, 8)], last(lambda x: F.pixel_shuffle(x, 2)))
    record("space_to_depth", {"block": 2}, [noise(1, 4, 6, 3)],
           lambda x: x.reshape(1, 2, 2, 3, 2, 3).transpose(2, 3).reshape(1, 2, 3, 12))
    for mode, function in [("sum", np.sum), ("max", np.max), ("min", np.min)]:
        record("reduce", {"mode": mode, "axes": [0, -2], "keep_dims": False}, [x],
               lambda x: function(x.numpy(), (0, 2)).astype("int32"))
    record("reduce", {"mode": "argmax", "axes": [1]}, [x], lambda x: x.argmax(1, True))
    record("shape_of", {"start": 1, "end": -1}, [x], lambda x: torch.tensor(x.shape[1:-1]))
    record("range", {"dtype": "int32", "start": 10, "limit": -300, "step": -3}, [],
           lambda: torch.arange(10, -300, -3, dtype=torch.int32))
    record("filled", {"dtype": "float32", "value": "-inf", "shape": [9, 9]}, [], lambda: torch.full((9, 9), -np.inf))


def mistakes():
    x = noise(1, 4, 4, 3)
    record("conv", {}, [x, noise(2, 4, 1, 1)], error="shape_mismatch")
    record("conv", {}, [x, noise(2, 3, 5, 5)], error="window_too_large")
    record("conv", {}, [x, noise(2, 3, 1, 1), noise(3)], error="bias_mismatch")
    record("conv", {"groups": 3}, [x, noise(2, 1, 1, 1)], error="not_divisible")
    record("matmul", {}, [noise(2, 3), noise(2, 3)], error="shape_mismatch")
    record("concat", {"axis": 0}, [noise(2, 3), noise(2, 4)], error="shape_mismatch")
    record("reshape", {"shape": [5, -1]}, [x], error="shape_mismatch")
    record("reshape", {"shape": [-1, -1]}, [x], error="bad_attribute")
    record("reshape", {"shape": "wired"}, [x], error="missing_input")
    record("transpose", {"order": [0, 1, 1, 2]}, [x], error="bad_axis")
    record("unsqueeze", {"axes": [0, 1, 2, 3, 4]}, [x], error="bad_rank")
    record("expand", {"shape": [2]}, [x], error="broadcast_mismatch")
    record("activation", {"mode": "gelu"}, [noise(2, dtype="int32")], error="dtype_mismatch")


layers()
maps()
movements()
mistakes()
table.write()
