"""What the comparisons with ONNX Runtime share. They need numpy, onnx and onnxruntime, and a built `shapewire`."""

import json
import os
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnxruntime
from onnx import helper, numpy_helper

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


def model_of(nodes, inputs, weights, outputs, opset, shapes=None):
    """`shapes` replaces the declared shapes of inputs."""
    declared = [helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(array.dtype),
                                              (shapes or {}).get(name, array.shape)) for name, array in inputs.items()]
    graph = helper.make_graph(nodes, "g", declared, [helper.make_empty_tensor_value_info(name) for name in outputs],
                              [numpy_helper.from_array(array, name) for name, array in weights.items()])
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=10)


def recorded_tensor(array):
    def element(value):
        return value.item() if array.dtype.kind != "f" else float(str(value)) if np.isfinite(value) else str(value)

    return {"dtype": array.dtype.name, "shape": array.shape, "values": [element(value) for value in array.ravel()]}


def in_shapewire(path, inputs, backend="reference"):
    flags = []
    for name, array in inputs.items():
        np.save(path.with_name(f"{name}.npy"), array)
        flags += ["-i", f"{name}={path.with_name(name)}.npy"]
    report = json.loads(shapewire("run", path, *flags, "-o", path.parent, "--backend", backend, "--json"))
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


def try_all(cases, attempt, part=""):
    """Calls attempt(case, folder) for the cases whose names hold `part`, and returns whether all pass."""
    def outcome(case):
        with tempfile.TemporaryDirectory() as folder:
            try:
                return attempt(case, Path(folder))
            except Exception as error:  # ONNX and ONNX Runtime share no base class.
                return f"{case['name']}: {' '.join(str(error).split())[:700]}"

    cases = [case for case in cases if part in case["name"]]
    with ThreadPoolExecutor() as pool:
        failures = [text for text in pool.map(outcome, cases) if text]
    print(*failures, f"{len(cases) - len(failures)} passed, {len(failures)} failed", sep="\n")
    return not failures
