"""Records what PyTorch gives for indexing, sampling, recurrent and signal operators, as long_tail.jsonl."""

from functools import partial

import numpy as np
import torch
import torch.nn.functional as F
import torchvision.ops as vision
from recording import Table, noise, rng

torch.set_grad_enabled(False)
table = Table("long_tail")
record = table.record
on_cpu = partial(record, may_fall_back=True)
found = partial(on_cpu, sized_by_values=True)
by_formula = {"source": "the formula in ONNX's description of the operator"}


def longs(*values):
    return np.array(values, np.int64)


def distinct(*shape):
    return rng.permutation(int(np.prod(shape))).reshape(shape).astype("float32") / 4 - 2


def indexing():
    x, at = noise(3, 4), longs([3, 0], [1, 2], [2, 0])
    record("gather", {"mode": "elements", "axis": 1}, [x, at], lambda x, at: x.gather(1, at))
    record("gather", {"mode": "nd"}, [noise(4, 3, 2), at], lambda x, at: x[at[:, 0], at[:, 1]])
    record("gather", {"mode": "nd", "batch_axes": 1}, [x, at[:, :1]], lambda x, at: x.gather(1, at)[:, 0])
    on_cpu("scatter", {"mode": "elements", "axis": 1}, [x, at, noise(3, 2)], lambda x, *a: x.scatter(1, *a))
    for ours, theirs in [("sum", "sum"), ("prod", "prod"), ("min", "amin"), ("max", "amax")]:
        on_cpu("scatter", {"mode": "elements", "reduction": ours}, [x, at % 3, noise(3, 2)],
               lambda x, *a: x.scatter_reduce(0, *a, theirs))
    on_cpu("scatter", {}, [x, longs([2], [-3]), noise(2, 4)], lambda x, at, new: x.index_put((at[:, 0],), new))
    record("one_hot", {"depth": 4}, [at], lambda at: F.one_hot(at, 4).float())
    record("eye", {"diagonal": 1}, [x], lambda x: np.eye(3, 4, 1, "float32"))
    record("crop_or_pad", {"shape": [6, 2]}, [x], lambda x: F.pad(x[:, 1:3], (0, 0, 1, 2)))
    record("reverse_sequence", {"batch_axis": 0, "time_axis": 1}, [x, longs(4, 1, 3)],
           lambda x, n: torch.stack([torch.cat([row[:k].flip(0), row[k:]]) for row, k in zip(x, n)]))
    on_cpu("update_cache", {}, [noise(1, 2, 5, 2), noise(1, 2, 2, 2), longs(1)],
           lambda cache, new, _: torch.cat([cache[:, :, :1], new, cache[:, :, 3:]], 2))


def ordering():
    x = distinct(3, 5)
    on_cpu("top_k", {"k": 2}, [x], lambda x: tuple(x.topk(2)))
    on_cpu("top_k", {"axis": 0, "largest": False}, [x], lambda x: tuple(x.sort(0)))
    on_cpu("cumulative", {"axis": 0}, [x], lambda x: x.cumsum(0))
    on_cpu("cumulative", {"mode": "prod", "reverse": True}, [x], lambda x: x.flip(1).cumprod(1).flip(1))
    on_cpu("cumulative", {"exclusive": True}, [longs(2**60, 1, 5)], lambda x: x.cumsum(0) - x)
    found("nonzero", {}, [noise(3, 4) > 0], lambda x: x.nonzero().T)
    found("nonzero", {}, [np.zeros((2, 2), "float32")], lambda x: x.nonzero().T)
    found("compress", {"axis": 1}, [x, noise(5) > 0], lambda x, keep: x[:, keep])
    found("unique", {}, [longs(4, -1, 4, 7, -1, 4)], lambda x: np.unique(x.numpy(), True, True, True))
    corners = noise(1, 12, 2) / 3
    found("nms", {"iou_threshold": 0.3}, [np.concatenate([corners, corners + 1.5], 2), distinct(1, 1, 12)],
          lambda boxes, scores: F.pad(vision.nms(boxes[0], scores[0, 0], 0.3)[:, None], (2, 0)))


def sampling():
    x, grid = noise(2, 2, 4, 5), noise(2, 3, 2, 2) * np.float32(0.47)
    for ours, theirs in [("linear", "bilinear"), ("nearest", "nearest"), ("cubic", "bicubic")]:
        for outside, aligned in [("zeros", False), ("border", True), ("reflection", False)]:
            record("grid_sample", {"mode": ours, "outside": outside, "align_corners": aligned}, [x, grid],
                   lambda *a: F.grid_sample(*a, theirs, outside, aligned))
    record("affine_grid", {"shape": [2, 1, 3, 4]}, [noise(2, 2, 3)], lambda m: F.affine_grid(m, (2, 1, 3, 4), False))
    for samples in [0, 2]:
        record("roi_align", {"rows": 2, "columns": 2, "samples": samples},
               [x, np.float32([[0.3, 0.2, 4.6, 3.1], [1, 1, 2.5, 2]]), longs(1, 0)],
               lambda x, boxes, items: vision.roi_align(x, torch.cat([items[:, None], boxes], 1), 2, 1, samples, True))
    record("deform_conv", {}, [x, noise(3, 2, 2, 2), noise(2, 8, 3, 4) / 2, noise(3), noise(2, 4, 3, 4)],
           lambda x, w, offsets, b, mask: vision.deform_conv2d(x, offsets, w, b, mask=mask))
    on_cpu("col2im", {"shape": [4, 5], "kernel": [2, 3], "strides": [2, 1]}, [noise(1, 12, 6)],
           lambda x: F.fold(x, (4, 5), (2, 3), stride=(2, 1)))
    plane, window = distinct(1, 1, 4, 4), {"kernel": [2, 2], "strides": [2, 2]}
    pool = partial(F.max_pool2d, kernel_size=2, return_indices=True)
    record("pool", {"mode": "max", "layout": "NCHW", "indices": True, **window}, [plane], pool)
    on_cpu("unpool", window, [each.numpy() for each in pool(torch.from_numpy(plane))], lambda *a: F.max_unpool2d(*a, 2))
    record("resize", {"mode": "linear", "antialias": True, "sizes": [3, 4], "axes": [2, 3], "exclude_outside": True},
           [noise(1, 1, 7, 9)], lambda x: F.interpolate(x, (3, 4), mode="bilinear", antialias=True))


def recurrent(op, gates, **attrs):
    """`gates` gives, for each of ONNX's gates, its place among PyTorch's."""
    torch.manual_seed(0)
    layer = getattr(torch.nn, op.upper())(3, 2, bidirectional=True)

    def stacked(*names):
        return np.stack([np.concatenate([getattr(layer, f"{name}_l0{side}").chunk(len(gates))[gate].detach()
                                         for name in names for gate in gates]) for side in ["", "_reverse"]])

    def run(x, *_):
        states, last = layer(x)
        return states.unflatten(2, (2, 2)).transpose(1, 2), *(last if op == "lstm" else [last])

    record(op, {"direction": "both", **attrs},
           [noise(4, 2, 3), stacked("weight_ih"), stacked("weight_hh"), stacked("bias_ih", "bias_hh")], run)


def layers():
    recurrent("lstm", [0, 3, 1, 2])
    recurrent("gru", [1, 0, 2], linear_before_reset=True)
    recurrent("rnn", [0])
    query, key, value = noise(2, 4, 3, 4), noise(2, 2, 3, 4), noise(2, 2, 3, 5)
    attend = partial(F.scaled_dot_product_attention, enable_gqa=True)
    record("attention", {"causal": True}, [query, key, value], partial(attend, is_causal=True))
    record("attention", {"scale": 0.3}, [query, key, value, noise(3, 3)], partial(attend, scale=0.3))
    record("rotary", {"interleaved": True}, [query, noise(2, 3, 2), noise(2, 3, 2)],
           lambda x, cos, sin: torch.view_as_real(
               torch.view_as_complex(x.unflatten(3, (2, 2))) * torch.complex(cos, sin)[:, None]).flatten(3))
    for equation, shapes in [("bij,bjk->bik", [(2, 3, 4), (2, 4, 2)]), ("ii", [(3, 3)]), ("...ij->...ji", [(2, 3, 2)]),
                             ("i,j,jk->ik", [(2,), (3,), (3, 2)])]:
        record("einsum", {"equation": equation}, [noise(*each) for each in shapes], partial(torch.einsum, equation))
    on_cpu("determinant", {}, [noise(2, 4, 4)], torch.linalg.det)
    scores, labels, weights = noise(4, 3), longs(2, 0, 1, 2), np.abs(noise(3)) + 1
    record("loss", {"mode": "cross_entropy", "ignore": 1}, [scores, labels, weights],
           partial(F.cross_entropy, ignore_index=1))
    record("loss", {"mode": "nll", "reduction": "none"}, [scores, labels], partial(F.nll_loss, reduction="none"))
    record("softmax", {"hard": True}, [distinct(2, 4)], lambda x: F.one_hot(x.argmax(1), 4).float())
    record("normalize", {"mode": "l2"}, [scores], partial(F.normalize, dim=-1))


def mel_triangles(bins, length, rate, high):
    top = 2595 * np.log10(1 + high / 700)
    edges = (700 * (10 ** (np.arange(bins + 2) * top / (bins + 2) / 2595) - 1) * (length + 1) // rate).astype(int)
    return np.stack([np.interp(np.arange(length // 2 + 1), edges[k:k + 3], [0, 1, 0]) for k in range(bins)], 1)


def signals():
    pairs = torch.view_as_real
    record("dft", {}, [noise(2, 7, 2)], lambda x: pairs(torch.fft.fft(torch.view_as_complex(x))))
    record("dft", {"inverse": True}, [noise(1, 6, 2)], lambda x: pairs(torch.fft.ifft(torch.view_as_complex(x))))
    record("dft", {"one_sided": True, "length": 8}, [noise(2, 5, 1)], lambda x: pairs(torch.fft.rfft(x[..., 0], 8)))
    record("stft", {"step": 3}, [noise(1, 14, 1), noise(8)],
           lambda x, w: pairs(torch.stft(x[..., 0], 8, 3, window=w, center=False, return_complex=True).mT))
    record("window_function", {"mode": "hann", "length": 9}, [], lambda: torch.hann_window(9))
    record("window_function", {"mode": "blackman", "length": 6, "periodic": False}, [],
           lambda: torch.blackman_window(6, False))
    record("mel_matrix", {"bins": 3, "length": 64, "sample_rate": 8000, "high": 4000}, [],
           lambda: mel_triangles(3, 64, 8000, 4000).astype("float32"), **by_formula)


def types():
    wide = np.float64([1 + 2**-40, -3e200, 0.1])
    on_cpu("eltwise", {"mode": "sub"}, [wide, np.float64([1, 1e200, 0.3])], torch.sub)
    on_cpu("matmul", {}, [noise(2, 3, dtype="float64") + 1e-9, noise(3, 2, dtype="float64")], torch.matmul)
    for dtype in ["int16", "uint16", "uint32", "int64"]:
        a, b = np.array([np.iinfo(dtype).max, 3, 40], dtype), np.array([2, 5, 7], dtype)
        for mode, function in [("prod", np.multiply), ("max", np.maximum), ("bit_xor", np.bitwise_xor)]:
            on_cpu("eltwise", {"mode": mode}, [a, b], lambda a, b: function(a.numpy(), b.numpy()), source="NumPy")
    record("eltwise", {"mode": "shift_left"}, [np.uint8([1, 200]), np.uint8([3, 1])], torch.bitwise_left_shift)
    on_cpu("cast", {"dtype": "int32", "reinterpret": True}, [noise(4)], lambda x: x.view(torch.int32))
    # The sums pass 2 to the 24th, beyond which float32 skips integers.
    record("matmul", {"zero_point": 0, "weights_zero_point": 1},
           [np.full((1, 700), 255, "uint8"), rng.integers(200, 256, (700, 1), "uint8")],
           lambda a, b: (a.long() @ (b.long() - 1)).int())
    for mode in "tan atan sinh cosh asinh".split():
        record("unary", {"mode": mode}, [noise(9) / 3], getattr(torch, mode))


def mistakes():
    record("top_k", {"k": 6}, [noise(3, 5)], error="shape_mismatch")
    record("scatter", {}, [noise(3, 4), longs([1]), noise(1, 5)], error="shape_mismatch")
    record("einsum", {"equation": "ij,jk->ik"}, [noise(2, 3), noise(4, 2)], error="shape_mismatch")
    record("determinant", {}, [noise(2, 3)], error="shape_mismatch")
    record("lstm", {}, [noise(4, 2, 3), noise(1, 8, 5), noise(1, 8, 2)], error="shape_mismatch")
    record("attention", {}, [noise(1, 2, 3, 4), noise(1, 2, 3, 5), noise(1, 2, 3, 4)], error="shape_mismatch")
    record("grid_sample", {}, [noise(1, 1, 3, 3), noise(1, 2, 2, 3)], error="shape_mismatch")


for add in (indexing, ordering, sampling, layers, signals, types, mistakes):
    add()
table.write()
