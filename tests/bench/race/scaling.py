"""Prints how time grows with the data, and how peak memory grows with the length of a chain or of an attention."""

import json
import tempfile
from pathlib import Path
from statistics import median

from product import BUILD, WORKLOADS, bench, output_of, print_heading, print_row, run_idle, run_once

SHAPE = [16, 112, 112, 64]
TENSOR_BYTES = 4 * 16 * 112 * 112 * 64
LINKS = [{"op": "pool", "attrs": {"mode": "avg", "kernel": [3, 3], "padding": "same"}},
         {"op": "activation", "attrs": {"mode": "tanh"}},
         {"op": "transpose", "attrs": {"order": [0, 2, 1, 3]}}]


def written(nodes, path):
    path.write_text(json.dumps({"shapewire": 1, "nodes": nodes}))
    return path


def with_batch_times(factor, workload, folder):
    nodes = json.loads(workload.read_text())["nodes"]
    for node in nodes:
        if node["op"] == "input":
            node["attrs"]["shape"][0] *= factor
            node["attrs"]["fill"] = "ones"
    return written(nodes, folder / f"{factor}.json")


def time_in_turns(graphs):
    """The milliseconds of each graph, and then of a copy that moves as many bytes as each."""
    reports = [bench(graph, runs=9) for graph in graphs]
    moved = [sum(kernel["bytes"] for kernel in report["kernels"]) for report in reports]
    return [r["median_ms"] for r in reports] + [float(output_of(BUILD / "tests/bin/copy_bench", n)) for n in moved]


def peak_bytes_of_chain(length, shape, folder):
    nodes = [{"id": "0", "op": "input", "attrs": {"dtype": "float32", "shape": shape, "fill": "ones"}}]
    nodes += [{"id": str(k + 1), "inputs": [str(k)], **LINKS[k % len(LINKS)]} for k in range(length)]
    nodes.append({"id": "y", "op": "output", "inputs": [str(length)]})
    return run_once(written(nodes, folder / "chain.json"))[1]


def peak_bytes_of_attention(length, folder):
    """As an exporter spells it out."""
    nodes = [{"id": "x", "op": "input", "attrs": {"dtype": "float32", "shape": [1, 8, length, 64], "fill": "noise"}},
             {"id": "keys", "op": "transpose", "inputs": ["x"], "attrs": {"order": [0, 1, 3, 2]}},
             {"id": "scores", "op": "matmul", "inputs": ["x", "keys"]},
             {"id": "shares", "op": "softmax", "inputs": ["scores"]},
             {"id": "mixed", "op": "matmul", "inputs": ["shares", "x"]},
             {"id": "y", "op": "output", "inputs": ["mixed"]}]
    return run_once(written(nodes, folder / "attention.json"))[1]


def main(folder):
    print_heading("Workload", "Growth of its time with 10× the batch", "A streaming copy's growth")
    for workload in WORKLOADS:
        graphs = [with_batch_times(factor, workload, folder) for factor in (1, 10)]
        small, large, small_copy, large_copy = zip(*(time_in_turns(graphs) for _ in range(7)))
        print_row(workload.stem, median(b / a for a, b in zip(small, large)),
                  median(b / a for a, b in zip(small_copy, large_copy)))

    print_heading("Nodes in the chain", "Peak above an idle process, MB", "Over input, output and two intermediates")
    idle = run_idle()[1]
    for length in (10, 100, 1000):
        peak = peak_bytes_of_chain(length, SHAPE, folder) - idle
        print_row(length, round(peak / 1e6), peak / (4 * TENSOR_BYTES))

    print_heading("Length of an attention", "Peak above an idle process, MB", "Its scores would take, MB")
    for length in (2048, 4096, 8192):
        print_row(length, round((peak_bytes_of_attention(length, folder) - idle) / 1e6), round(32 * length**2 / 1e6))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
