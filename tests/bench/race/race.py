"""Times `shapewire bench` on the CPU beside its peers, in turns, and checks that the results agree.

usage: race.py workloads|variants|models
It prints a table. Run it on an idle machine.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean, median

import numpy as np
from product import BUILD, HERE, PROGRAM, WORKLOADS, bench, output_of, print_heading, print_row, run_idle, run_once
from sweep import written_variants

PEERS = {"onnxruntime": "main", "torch": "main", "torch.compile": "main", "tflite": "tf", "xla": "tf"}
# Keeps freed memory in the process, so that the peers do not pay for page faults on every run.
PEER_ENVIRONMENT = {**os.environ, "MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(2**33)}
ROUNDS = 5


def write_inputs(declared, folder):
    rng = np.random.default_rng(0)
    for name, (dtype, shape) in declared.items():
        array = rng.integers(0, 256, shape, np.uint8) if dtype == "uint8" else rng.standard_normal(shape, np.float32)
        np.save(folder / f"{name}.npy", array)
    return [word for name in declared for word in ("-i", f"{name}={folder}/{name}.npy")]


def time_peer(peer, graph, folder):
    command = [HERE / "peers.sh", PEERS[peer], HERE / "peer_timer.py", peer, graph, folder]
    return json.loads(output_of(*command, env=PEER_ENVIRONMENT).splitlines()[-1])


def require_agreement(graph, flags, peer, folder, share=0):
    output_of(PROGRAM, "run", graph, *flags, "-o", folder / "out", "--backend", "cpu")
    theirs = np.load(folder / f"{peer}.npy")
    np.testing.assert_allclose(np.load(folder / "out/y.npy"), theirs, rtol=1e-3, atol=1e-4 + share * abs(theirs).max())


def race_workload(graph, folder):
    """The fastest peer, our time, and the ratio of its time to ours."""
    inputs = [node for node in json.loads(graph.read_text())["nodes"] if node["op"] == "input"]
    flags = write_inputs({node["id"]: (node["attrs"]["dtype"], node["attrs"]["shape"]) for node in inputs}, folder)
    # TFLite's converter refuses plain uint8.
    able = [peer for peer in PEERS if peer != "tflite" or inputs[0]["attrs"]["dtype"] != "uint8"]
    fastest = min(able, key=lambda peer: time_peer(peer, graph, folder)["median_ms"])
    require_agreement(graph, flags, fastest, folder)
    rounds = [(time_peer(fastest, graph, folder)["median_ms"], bench(graph, *flags)["median_ms"]) for _ in range(3)]
    return fastest, median(ours for _, ours in rounds), median(theirs / ours for theirs, ours in rounds)


def race_workloads(graphs=WORKLOADS):
    print_heading("Workload", "Fastest peer", "Shapewire ms", "Faster by")
    ratios = []
    for graph in graphs:
        with tempfile.TemporaryDirectory() as folder:
            peer, ours, ratio = race_workload(graph, Path(folder))
        print_row(graph.stem, peer, ours, ratio)
        ratios.append(ratio)
    print_row("Geometric mean", "", "", geometric_mean(ratios))


def race_models():
    import models

    print_heading("Model", "Shapewire ms", "Faster by", "Its first result, ms", "Ours, ms",
                  "Its peak, MB", "Ours, MB")
    ratios = []
    for name in models.NAMES:
        graph = models.exported(name, BUILD / "bench_models")
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            flags = write_inputs({"x": ("float32", models.INPUT_SHAPE)}, folder)
            rounds = [(time_peer("onnxruntime", graph, folder), bench(graph, *flags)) for _ in range(ROUNDS)]
            once = [np.subtract(run_once(graph, *flags), run_idle()) for _ in range(ROUNDS)]
            # A rounding that falls the other way moves a quantized value by a whole step.
            require_agreement(graph, flags, "onnxruntime", folder, 0.05 if name.endswith("_qdq") else 0)
        theirs, ours = zip(*rounds)
        ratios.append(median(a["median_ms"] / b["median_ms"] for a, b in rounds))
        print_row(name, median(b["median_ms"] for b in ours), ratios[-1],
                  round(median(a["start_ms"] for a in theirs)), round(median(ms for ms, _ in once)),
                  round(median(a["peak_bytes"] for a in theirs) / 1e6), round(median(peak for _, peak in once) / 1e6))
    print_row("Geometric mean", "", geometric_mean(ratios), "", "", "", "")


if __name__ == "__main__":
    try:
        {"workloads": race_workloads, "variants": lambda: race_workloads(written_variants()),
         "models": race_models}[sys.argv[1]]()
    except subprocess.CalledProcessError as failure:
        sys.exit(f"{failure}\n{failure.stderr}")
