"""Writes graphs as TFLite models, and runs them in TFLite. Each must be right, or be refused by node.

usage: tests/bench/race/peers.sh tf tests/tflite/compare_exports.py [PART OF A NAME]
The graphs are those of tests/cases, and the models of recorded.npz after a trip through a graph file. Cases with NaN
or infinity are left out, since TFLite's kernels do not keep those.
"""

import json
import multiprocessing
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from interpreter import interpret

TESTS = Path(__file__).absolute().parents[1]
SHAPEWIRE = TESTS.parent / "build/bin/shapewire"
# Their data has an integer division by zero, a negative integer power, or an index that counts from the end.
UNDEFINED_IN_TFLITE = {"edges/012-div-integer-traps", "edges/013-mod-integer-traps", "edges/015-negative-power",
                       "edges/014-floor_mod-integer-traps", "eltwise/017-div-int32", "layers/055-gather"}


def arrays(by_name):
    return {name: np.array([float(v) if isinstance(v, str) else v for v in plain["values"]], plain["dtype"])
            .reshape(plain["shape"]) for name, plain in by_name.items()}


def cases():
    for table in sorted((TESTS / "cases").glob("*.jsonl")):
        for case in map(json.loads, table.read_text().splitlines()):
            try:
                yield case["name"], json.dumps(case["graph"]).encode(), arrays(case["inputs"]), arrays(case["outputs"])
            except (KeyError, TypeError):  # It is a case of an error, or of a type that NumPy lacks.
                continue
    recorded = np.load(TESTS / "tflite/recorded.npz")
    for name in [key.removesuffix("/model") for key in recorded if key.endswith("/model")]:
        inputs, outputs = ({key.removeprefix(prefix): recorded[key] for key in recorded if key.startswith(prefix)}
                           for prefix in (f"{name}/in/", f"{name}/out/"))
        if outputs:
            yield name, recorded[f"{name}/model"].tobytes(), inputs, outputs


def attempt(source, inputs, outputs, folder):
    (folder / "source").write_bytes(source)
    for step in (["source", "graph.json"], ["graph.json", "model.tflite"]):
        done = subprocess.run([SHAPEWIRE, "convert", *step], cwd=folder, capture_output=True, text=True)
        if done.returncode == 1 and "node " in done.stderr:
            return "refused", done.stderr
        if done.returncode:
            return "wrong", done.stderr
    changed = "note:" in done.stderr
    try:
        # In a process of its own, since TFLite may crash.
        with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as process:
            results = process.submit(interpret, (folder / "model.tflite").read_bytes(), inputs).result()
        for name, expected in outputs.items():
            tolerance = 4e-3 if expected.dtype == np.float16 else 1e-4 if expected.dtype.kind == "f" else 0
            np.testing.assert_allclose(results[name], expected, rtol=tolerance, atol=tolerance, strict=True)
    except (AssertionError, KeyError, RuntimeError, ValueError) as error:
        return "changed, with a note" if changed else "wrong", repr(error)
    return "right", ""


if __name__ == "__main__":
    outcomes = Counter()
    for name, *case in cases():
        is_finite = all(np.isfinite(x).all() for x in [*case[1].values(), *case[2].values()])
        if "".join(sys.argv[1:2]) in name and is_finite and name not in UNDEFINED_IN_TFLITE:
            with tempfile.TemporaryDirectory() as scratch:
                outcome, reason = attempt(*case, Path(scratch))
            outcomes[outcome] += 1
            if outcome != "right":
                print(f"{name}: {outcome}: {' '.join(reason.split())}"[:400], flush=True)
    print(dict(outcomes))
    sys.exit(outcomes["wrong"] > 0)
