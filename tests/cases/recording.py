"""What the scripts that record cases share."""

import json
from pathlib import Path

import numpy as np
import torch

rng = np.random.default_rng(0)


def noise(*shape, dtype="float32"):
    return (rng.integers(-24, 25, shape) / (8 if dtype.startswith("float") else 1)).astype(dtype)


def plain(array):
    values = [float(str(v)) if array.dtype.kind == "f" else v.item() for v in array.ravel()]
    values = [v if np.isfinite(v) else str(v) for v in values]
    return {"dtype": array.dtype.name, "shape": list(array.shape), "values": values}


class Table:
    def __init__(self, name):
        self.name, self.lines = name, []

    def record(self, op, attrs, inputs, function=None, error=None, source=f"PyTorch {torch.__version__}", **flags):
        """One node on inputs, of which None is unwired. `function` takes the others, and gives its first outputs."""
        names = [None if x is None else f"x{k}" for k, x in enumerate(inputs)]
        given = {name: x for name, x in zip(names, inputs) if name}
        nodes = [{"id": name, "op": "input", "attrs": {"dtype": x.dtype.name, "shape": list(x.shape)}}
                 for name, x in given.items()]
        nodes.append({"id": "n", "op": op, "inputs": names, "attrs": attrs})
        case = {"name": f"{self.name}/{len(self.lines):03}-{op}", "source": "the manual", "inputs": {}, **flags}
        if error:
            case["error"] = {"code": error, "nodes": ["n"]}
        else:
            results = function(*map(torch.from_numpy, given.values()))
            results = [np.asarray(r) for r in (results if isinstance(results, tuple) else [results])]
            nodes += [{"id": f"y{k}", "op": "output", "inputs": [["n", k]]} for k in range(len(results))]
            case["source"] = source
            case["inputs"] = {name: plain(x) for name, x in given.items()}
            case["outputs"] = {f"y{k}": plain(result) for k, result in enumerate(results)}
        self.lines.append(json.dumps({**case, "graph": {"shapewire": 1, "nodes": nodes}}, separators=(",", ":")))

    def write(self):
        Path(__file__).with_name(f"{self.name}.jsonl").write_text("\n".join(self.lines) + "\n")
