"""The built programs, as the benchmarks call them."""

import json
import subprocess
from pathlib import Path

HERE = Path(__file__).absolute().parent
BUILD = HERE.parents[2] / "build"
PROGRAM = BUILD / "bin/shapewire"
WORKLOADS = sorted((HERE.parents[2] / "resources/workloads").glob("*.json"))


def output_of(*command, **options):
    return subprocess.run([str(word) for word in command], check=True, capture_output=True, text=True, **options).stdout


def bench(graph, *flags, runs=40):
    return json.loads(output_of(PROGRAM, "bench", graph, *flags, "--backend", "cpu", "--runs", runs, "--json"))


def print_row(*cells):
    print("| " + " | ".join(f"{c:.2f}" if isinstance(c, float) else str(c) for c in cells) + " |", flush=True)


def print_heading(*titles):
    print()
    print_row(*titles)
    print("|" + "---|" * len(titles))
