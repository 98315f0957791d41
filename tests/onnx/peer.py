"""What the comparisons with ONNX Runtime share. They need numpy, onnx and onnxruntime, and a built `shapewire`."""

import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnxruntime

PROGRAM = Path(os.environ.get("SHAPEWIRE", Path(__file__).parents[2] / "build/bin/shapewire"))
rng = np.random.default_rng(0)


class Mismatch(Exception):
    pass


def noise(*shape, dtype="float32"):
    if dtype == "bool":
        return rng.random(shape) < 0.5
    steps = rng.integers(0 if dtype == "uint8" else -24, 25, shape)
    return np.asarray(steps / (8 if dtype.startswith("float") else 1), dtype)


def shapewire(*arguments):
    done = subprocess.run([PROGRAM, *arguments], capture_output=True, text=True)
    if done.returncode != 0:
        raise Mismatch(f"{arguments[0]}: {done.stderr.strip()}")
    return done.stdout


def in_shapewire(path, inputs):
    flags = []
    for name, array in inputs.items():
        np.save(path.with_name(f"{name}.npy"), array)
        flags += ["-i", f"{name}={path.with_name(name)}.npy"]
    report = json.loads(shapewire("run", path, *flags, "-o", path.parent, "--backend", "reference", "--json"))
    return [np.load(path.with_name(output["file"])) for output in report["outputs"].values()]


def in_onnxruntime(path, inputs):
    options = onnxruntime.SessionOptions()
    options.log_severity_level, options.intra_op_num_threads = 4, 1
    return onnxruntime.InferenceSession(path, options).run(None, inputs)


def require_same(results, expected):
    for got, want in zip(results, expected, strict=True):
        if (got.dtype, got.shape) != (want.dtype, want.shape):
            raise Mismatch(f"{got.dtype}{list(got.shape)} for {want.dtype}{list(want.shape)}")
        tolerance = 1e-2 if want.dtype == np.float16 else 1e-4
        if not (np.allclose(got, want, tolerance, tolerance, True) if want.dtype.kind == "f" else (got == want).all()):
            raise Mismatch(f"{got.ravel()[:12]} for {want.ravel()[:12]}")


def try_all(cases, attempt):
    """Calls attempt(case, folder) for the cases whose names hold the first argument, and returns whether all pass."""
    def outcome(case):
        with tempfile.TemporaryDirectory() as folder:
            try:
                return attempt(case, Path(folder))
            except Exception as error:  # ONNX and ONNX Runtime share no base class.
                return f"{case['name']}: {' '.join(str(error).split())[:700]}"

    cases = [case for case in cases if "".join(sys.argv[1:2]) in case["name"]]
    with ThreadPoolExecutor() as pool:
        failures = [text for text in pool.map(outcome, cases) if text]
    print(*failures, f"{len(cases) - len(failures)} passed, {len(failures)} failed", sep="\n")
    return not failures
