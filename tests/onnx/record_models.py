"""Compares Shapewire with ONNX Runtime on whole models: those of reported_models.py, and random ones.

usage: record_models.py [SEED COUNT]

With a seed, it tries that many larger random graphs. Without, a run that passes rewrites models.jsonl, from which the
tests take the models and ONNX Runtime's results.
"""

import json
import sys
from pathlib import Path

import onnx
import onnxruntime
from google.protobuf import text_format

from peer import in_onnxruntime, in_shapewire, model_of, recorded_tensor, require_same, try_all
from random_models import add_random
from reported_models import add_bent, add_valid

cases = []


def case(name, nodes, inputs, weights=None, opset=17, shapes=None, outputs=("y",), change=None, warning=None):
    model = model_of(nodes if isinstance(nodes, list) else [nodes], inputs, weights or {}, outputs, opset, shapes)
    if change:
        change(model)
    results = in_onnxruntime(model.SerializeToString(), inputs)
    cases.append({"name": name, "model": model, "inputs": inputs, "outputs": dict(zip(outputs, results)),
                  "warning": warning})


def attempt(case, folder):
    onnx.save(case["model"], folder / "model.onnx")
    for backend in ["cpu", "vulkan"]:
        require_same(in_shapewire(folder / "model.onnx", case["inputs"], backend), case["outputs"].values())


def recorded(case):
    return json.dumps({
        "name": case["name"], "source": f"ONNX Runtime {onnxruntime.__version__}", "warning": case["warning"],
        "model": text_format.MessageToString(case["model"], as_one_line=True, use_short_repeated_primitives=True),
        **{role: {name: recorded_tensor(array) for name, array in case[role].items()}
           for role in ["inputs", "outputs"]}}, separators=(",", ":"))


if __name__ == "__main__":
    if len(sys.argv) == 3:
        add_random(case, int(sys.argv[1]), int(sys.argv[2]), 30_000)
        sys.exit(not try_all(cases, attempt))
    add_valid(case)
    add_bent(case)
    add_random(case, 1, 80, 200)
    if not try_all(cases, attempt):
        sys.exit(1)
    Path(__file__).with_name("models.jsonl").write_text("".join(recorded(case) + "\n" for case in cases))
