"""The built programs, as the benchmarks call them."""

import json
import subprocess
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).absolute().parent
BUILD = HERE.parents[2] / "build"
PROGRAM = BUILD / "bin/shapewire"
WORKLOADS = sorted((HERE.parents[2] / "resources/workloads").glob("*.json"))


def output_of(*command, **options):
    return subprocess.run([str(word) for word in command], check=True, capture_output=True, text=True, **options).stdout


def bench(graph, *flags, runs=40):
    return json.loads(output_of(PROGRAM, "bench", graph, *flags, "--backend", "cpu", "--runs", runs, "--json"))


def run_once(graph, *flags):
    """The milliseconds and the peak bytes of a whole `run` command."""
    with tempfile.TemporaryDirectory() as folder:
        command = [PROGRAM, "run", graph, *flags, "-o", folder, "--backend", "cpu"]
        # A child of this process would count its memory too.
        began, report = time.perf_counter(), Path(folder) / "peak"
        output_of("time", "-f", "%M", "-o", report, *command)
        return 1e3 * (time.perf_counter() - began), 1024 * int(report.read_text())


def run_idle():
    """The same for a graph that does nothing."""
    nodes = [{"id": "x", "op": "input", "attrs": {"dtype": "float32", "shape": [1], "fill": "ones"}},
             {"id": "y", "op": "output", "inputs": ["x"]}]
    with tempfile.NamedTemporaryFile("w", suffix=".json") as graph:
        print(json.dumps({"shapewire": 1, "nodes": nodes}), file=graph, flush=True)
        return run_once(graph.name)


def print_row(*cells):
    print("| " + " | ".join(f"{c:.2f}" if isinstance(c, float) else str(c) for c in cells) + " |", flush=True)


def print_heading(*titles):
    print()
    print_row(*titles)
    print("|" + "---|" * len(titles))
