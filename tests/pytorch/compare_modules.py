"""Exports graphs as PyTorch modules, trains each a little, and checks that both sides agree before and after.

usage: tests/bench/race/peers.sh main tests/pytorch/compare_modules.py [--record] [GRAPH...]
Without a GRAPH it takes layers.json, the examples and the library's blocks. Each whole-number param is also tried at
twice its value. --record rewrites the files that the tests compare layers.json with.
"""

import json
import os
import runpy
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnxruntime
import torch
from safetensors.numpy import save_file as save_arrays
from safetensors.torch import save_file

HERE = Path(__file__).absolute().parent
ROOT = HERE.parents[1]
PROGRAM = os.environ.get("SHAPEWIRE", ROOT / "build/bin/shapewire")
rng = np.random.default_rng(0)


def shapewire(*arguments):
    done = subprocess.run([PROGRAM, *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def ports_of(graph, flags):
    """Data for each input, and the names of the outputs."""
    nodes = [node for node in json.loads(shapewire("check", graph, *flags, "--json"))["nodes"] if "/" not in node["id"]]
    inputs = {}
    for node in (node for node in nodes if node["op"] == "input"):
        fact = node["outputs"][0]
        shape = [size if isinstance(size, int) else 2 if axis == 0 else 32 for axis, size in enumerate(fact["shape"])]
        values = rng.standard_normal(shape) if "float" in fact["dtype"] else rng.integers(0, 7, shape)
        inputs[node["id"]] = values.astype(fact["dtype"])
    return inputs, [node["id"] for node in nodes if node["op"] == "output"]


def in_torch(net, inputs):
    results = net(*map(torch.tensor, inputs.values()))
    return results if isinstance(results, tuple) else (results,)


def require_agreement(graph, flags, net, inputs, outputs):
    feeds = []
    for index, (name, array) in enumerate(inputs.items()):
        np.save(f"{index}.npy", array)
        feeds += ["-i", f"{name}={index}.npy"]
    report = json.loads(shapewire("run", graph, *flags, *feeds, "-o", "out", "--json"))["outputs"]
    shapewire("convert", graph, "net.onnx", *flags)
    exported = onnxruntime.InferenceSession("net.onnx").run(None, inputs)
    wanted = {name: result.detach().numpy() for name, result in zip(outputs, in_torch(net.eval(), inputs))}
    for (name, want), by_onnx in zip(wanted.items(), exported):
        for got in (np.load(Path("out") / report[name]["file"]), by_onnx):
            np.testing.assert_allclose(got, want, rtol=1e-3, atol=1e-4 * np.abs(want).max(), err_msg=name)
    return wanted


def train(net, inputs):
    if not list(net.parameters()):
        return
    optimiser = torch.optim.Adam(net.train().parameters(), 0.02 if len(list(net.parameters())) < 80 else 1e-4)
    for _ in range(3):
        optimiser.zero_grad()
        results = [result for result in in_torch(net, inputs) if result.requires_grad]
        sum((result - torch.randn_like(result)).square().mean() for result in results).backward()
        optimiser.step()


def compare(graph, records):
    shapewire("convert", graph, "net.py")
    subprocess.run(["flake8", "net.py"], check=True)
    module = runpy.run_path("net.py")
    params = json.loads(graph.read_text()).get("params", {}) if graph.suffix == ".json" else {}
    for changed in [{}, *({name: 2 * value} for name, value in params.items() if isinstance(value, int))]:
        flags = [f"--set={name}={value}" for name, value in changed.items()]
        inputs, outputs = ports_of(graph, flags)
        net = module["Model"](**changed) if changed else module["load"]()
        if not changed:
            require_agreement(graph, flags, net, inputs, outputs)
        train(net, inputs)
        state = {name: tensor.contiguous() for name, tensor in net.state_dict().items()}
        save_file(state, "trained.safetensors")
        wanted = require_agreement(graph, [*flags, "--weights", "trained.safetensors"], net, inputs, outputs)
        if records and not changed:
            save_file(state, HERE / "trained.safetensors")
            save_arrays({name: np.ascontiguousarray(array) for name, array in {**inputs, **wanted}.items()},
                        HERE / "values.safetensors")


def after_a_sample(entry, folder):
    """An entry of the library as a whole graph."""
    graph = json.loads(entry.read_text())
    source, *rest = graph["nodes"]
    source["attrs"] = {"dtype": "float32", "shape": [2, 6, 32] if "transformer" in entry.stem else [2, 7, 6, 16]}
    graph["nodes"].append({"id": "y", "op": "output", "inputs": [entry.stem]})
    (folder / entry.name).write_text(json.dumps(graph))
    return folder / entry.name


def main():
    torch.manual_seed(0)
    graphs = [Path(each).absolute() for each in sys.argv[1:] if each != "--record"]
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        if not graphs:
            examples = ["resnet", "unet", "transformer", "convolutional_network", "attention", "edges", "dilation"]
            graphs = [HERE / "layers.json", *(ROOT / f"resources/examples/{name}.json" for name in examples),
                      *(after_a_sample(entry, Path(folder)) for entry in sorted(ROOT.glob("resources/blocks/*.json")))]
        for graph in graphs:
            compare(graph, "--record" in sys.argv and graph == HERE / "layers.json")
            print(graph.name, "agrees")


if __name__ == "__main__":
    main()
