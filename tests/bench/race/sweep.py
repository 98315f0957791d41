"""Times the founding operators with other blocks, windows, channel counts and orders, beside a streaming copy.

It leaves the graphs in build/sweep, where `race.py variants` finds them.
"""

import json
import math
from statistics import geometric_mean, median

from product import BUILD, WORKLOADS, bench, output_of, print_heading, print_row

FOLDER = BUILD / "sweep"


def pool(mode, size, stride, layout="NHWC"):
    padding = "same" if layout == "NHWC" else [[(size - 1) // 2] * 2] * 2
    return "pool", {"mode": mode, "kernel": [size] * 2, "strides": [stride] * 2, "padding": padding, "layout": layout}


def blocks(rows, columns, before=0):
    return "space_to_batch", {"block": [rows, columns], "before": before}


BIAS, SUM = ("bias_add", {"axis": -1}), ("eltwise", {"mode": "sum", "activation": "relu"})
VARIANTS = {
    "avg_5x5": ((24, 60, 60, 96), [pool("avg", 5, 1)]),
    "avg_2x2_rgb": ((32, 320, 320, 3), [pool("avg", 2, 2)]),
    "avg_3x3_nchw": ((16, 48, 100, 100), [pool("avg", 3, 1, "NCHW")]),
    "max_3x3_20_channels": ((24, 150, 150, 20), [pool("max", 3, 2)]),
    "max_2x2_nchw": ((16, 64, 112, 112), [pool("max", 2, 2, "NCHW")]),
    "max_3x3_stride_3_nchw": ((16, 64, 111, 111), [pool("max", 3, 3, "NCHW")]),
    "max_5x5_nchw": ((16, 128, 56, 56), [pool("max", 5, 1, "NCHW")]),
    "max_3x3_small_nchw": ((64, 256, 28, 28), [pool("max", 3, 2, "NCHW")]),
    "bias_5_channels": ((40, 250, 250, 5), [BIAS]),
    "bias_37_channels": ((20, 120, 120, 37), [BIAS, SUM]),
    "blocks_3x3": ((8, 130, 130, 72), [blocks(3, 3, 1)]),
    "blocks_2x2_rgb": ((16, 480, 480, 3), [blocks(2, 2)]),
    "blocks_4x4_grey": ((32, 600, 600, 1), [blocks(4, 4)]),
    "blocks_3x3_rgb8": ((48, 500, 500, 3), [blocks(3, 3, 1)]),
    "blocks_2x4_rgba8": ((40, 510, 510, 4), [blocks(2, 4)]),
    "blocks_then_pool": ((16, 112, 112, 48), [blocks(2, 2), BIAS, pool("max", 3, 1)]),
    "pool_then_sum": ((16, 112, 112, 40), [pool("avg", 3, 1), BIAS, SUM]),
    "sum_then_max": ((16, 120, 120, 24), [SUM, pool("max", 3, 2), blocks(3, 3)]),
}


def graph_of(name):
    shape, steps = VARIANTS[name]
    shape, attrs = list(shape), {"dtype": "uint8" if name.endswith("8") else "float32", "shape": list(shape)}
    nodes = [{"id": "x", "op": "input", "attrs": attrs}]
    for number, (op, attrs) in enumerate(steps):
        inputs = [nodes[-1]["id"]]
        if op == "bias_add":
            nodes.append({"id": f"b{number}", "op": "constant",
                          "attrs": {"dtype": "float32", "shape": shape[-1:], "fill": "ramp", "range": [-1, 1]}})
        elif op == "eltwise":
            nodes.append({"id": f"x{number}", "op": "input", "attrs": {"dtype": "float32", "shape": list(shape)}})
        elif op == "pool":
            shape[1:3] = [math.ceil(size / attrs["strides"][0]) for size in shape[1:3]]
        else:
            pairs = [[attrs["before"], -(n + attrs["before"]) % b] for n, b in zip(shape[1:3], attrs["block"])]
            shape[:3] = [shape[0] * math.prod(attrs["block"]),
                         *((n + sum(pair)) // b for n, pair, b in zip(shape[1:3], pairs, attrs["block"]))]
            attrs = {"block": attrs["block"], "padding": pairs}
        inputs += [nodes[-1]["id"]] if op in ("bias_add", "eltwise") else []
        nodes.append({"id": f"n{number}", "op": op, "inputs": inputs, "attrs": attrs})
    return {"shapewire": 1, "nodes": [*nodes, {"id": "y", "op": "output", "inputs": [nodes[-1]["id"]]}]}


def written_variants():
    FOLDER.mkdir(parents=True, exist_ok=True)
    for name in VARIANTS:
        (FOLDER / f"{name}.json").write_text(json.dumps(graph_of(name)))
    return [FOLDER / f"{name}.json" for name in VARIANTS]


def bytes_at_ports(graph):
    nodes = json.loads(output_of(BUILD / "bin/shapewire", "check", graph, "--json"))["nodes"]
    ports = [node["outputs"][0] for node in nodes if node["op"] in ("input", "output")]
    return sum(math.prod(port["shape"]) * (1 if port["dtype"] == "uint8" else 4) for port in ports)


if __name__ == "__main__":
    print_heading("Graph", "Its time over a streaming copy's")
    ratios = []
    for path in [*WORKLOADS, *written_variants()]:
        copy = BUILD / "tests/bin/copy_bench", bytes_at_ports(path)
        rounds = [(bench(path, runs=15)["median_ms"], float(output_of(*copy))) for _ in range(3)]
        ratios.append(median(ours / copied for ours, copied in rounds))
        print_row(path.stem, ratios[-1])
    print_row("Geometric mean", geometric_mean(ratios))
