"""Times single layers beside oneDNN, which PyTorch calls with weights that are packed already."""

import json
import tempfile
import time
from pathlib import Path
from statistics import median

import torch
import torch.ao.nn.quantized as quantized
from product import bench, print_heading, print_row
from torch.utils.mkldnn import to_mkldnn

# The data as PyTorch has it, then the filters, the window and the groups.
LAYERS = {"3×3 convolution, 64 channels of 56×56": ((1, 64, 56, 56), 64, 3, 1),
          "3×3 convolution, 256 channels of 14×14": ((1, 256, 14, 14), 256, 3, 1),
          "3×3 depthwise, 144 channels of 56×56": ((1, 144, 56, 56), 144, 3, 144),
          "Product of 256×768 and 768×3072": ((1, 768, 16, 16), 3072, 1, 1)}


def onednn_ms(shape, filters, window, groups, is_quantized):
    x = torch.randn(shape).contiguous(memory_format=torch.channels_last)
    if is_quantized:
        layer = quantized.Conv2d(shape[1], filters, window, padding=window // 2, groups=groups)
        x = torch.quantize_per_tensor(x, 0.05, 120, torch.quint8)
    else:
        layer = to_mkldnn(torch.nn.Conv2d(shape[1], filters, window, padding=window // 2, groups=groups).eval())
        x = layer(x.contiguous().to_mkldnn()) if filters == shape[1] else x.contiguous().to_mkldnn()
    times = []
    for _ in range(100):
        began = time.perf_counter()
        layer(x)
        times.append(1e3 * (time.perf_counter() - began))
    return median(times)


def our_ms(shape, filters, window, groups, is_quantized, folder):
    def source(name, op, dtype, dims, zero_point):
        stored = {"dtype": dtype, "scale": 0.05, "zero_point": zero_point} if is_quantized else {"dtype": "float32"}
        return {"id": name, "op": op, "attrs": {**stored, "shape": dims, "fill": "noise"}}

    rounding = {"rounding_rule": "nearest_even", "output_scale": 1.0} if is_quantized else {}
    nodes = [source("x", "input", "uint8", [1, *shape[2:], shape[1]], 120),
             source("w", "constant", "int8", [filters, shape[1] // groups, window, window], 0),
             {"id": "c", "op": "conv", "inputs": ["x", "w"], "attrs": {"padding": "same", "groups": groups} | rounding},
             {"id": "y", "op": "output", "inputs": ["c"]}]
    (folder / "layer.json").write_text(json.dumps({"shapewire": 1, "nodes": nodes}))
    return bench(folder / "layer.json", runs=100)["median_ms"]


if __name__ == "__main__":
    torch.backends.quantized.engine = "onednn"
    torch.set_grad_enabled(False)
    print_heading("Layer", "Type", "oneDNN µs", "Shapewire µs", "Faster by")
    with tempfile.TemporaryDirectory() as scratch:
        for name, layer in LAYERS.items():
            for on_bytes in (False, True):
                rounds = [(onednn_ms(*layer, on_bytes), our_ms(*layer, on_bytes, Path(scratch))) for _ in range(5)]
                print_row(name, "8-bit" if on_bytes else "float32", *(round(1e3 * median(ms)) for ms in zip(*rounds)),
                          median(theirs / ours for theirs, ours in rounds))
