"""Prints how long simplifying takes beside OnnxSlim, and how the time of `edit` and `diff` grows with the nodes."""

import json
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median

import onnx
import onnxslim
import torch
import torchvision
from product import PROGRAM, print_heading, print_row


def seconds_of(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def command(*arguments, status=0):
    def run():
        assert subprocess.run([PROGRAM, *arguments], capture_output=True).returncode == status
    return run


def race_on_swin(folder):
    model, out = folder / "swin.onnx", folder / "out.onnx"
    torch.manual_seed(0)
    torch.onnx.export(torchvision.models.swin_t().eval(), torch.rand(1, 3, 224, 224), model, opset_version=17,
                      dynamo=False)
    runners = {"OnnxSlim": lambda: onnx.save(onnxslim.slim(onnx.load(model)), out),
               "`--simplify --no-verify`": command("edit", model, out, "--simplify", "--no-verify"),
               "`--simplify`, with its proof": command("edit", model, out, "--simplify")}
    rounds = [[seconds_of(work) for work in runners.values()] for _ in range(5)]
    print_heading("From file to file", "Seconds", "Share of OnnxSlim's time", "Nodes left")
    for k, (name, work) in enumerate(runners.items()):
        work()
        print_row(name, median(r[k] for r in rounds), median(r[k] / r[0] for r in rounds),
                  len(onnx.load(out).graph.node))


def node(name, op, *inputs, **attrs):
    return {"id": name, "op": op, "inputs": inputs, "attrs": attrs}


def written(path, nodes):
    path.write_text(json.dumps({"shapewire": 1, "nodes": [*nodes, node("y", "output", nodes[-1]["id"])]}))
    return path


def tower(count, odd_mode="sigmoid"):
    """Like layers of eight nodes, with something in each for every step to do."""
    nodes = [node("x", "input", dtype="float32", shape=[1, 8])]
    for k in range(count // 8):
        last = nodes[-1]["id"]
        nodes += [node(f"{k}c", "constant", dtype="float32", shape=[8], fill="ones"),
                  node(f"{k}same", "identity", last), node(f"{k}split", "reshape", f"{k}same", shape=[1, 2, 4]),
                  node(f"{k}soft", "softmax", f"{k}split"), node(f"{k}flat", "reshape", f"{k}soft", shape=[1, 8]),
                  node(f"{k}shifted", "eltwise", f"{k}flat", f"{k}c", mode="sum"),
                  node(f"{k}gate", "activation", f"{k}shifted", mode=odd_mode if k % 50 == 7 else "sigmoid"),
                  node(f"{k}", "eltwise", f"{k}gate", last, mode="prod")]
    return nodes


def scaling(folder):
    find, replacement = (written(folder / f"{mode}.json", [node("x", "input"), node("f", "activation", "x", mode=mode)])
                         for mode in ("sigmoid", "relu"))

    def jobs(count):
        model = written(folder / f"{count}.json", tower(count))
        other = written(folder / f"{count}b.json", tower(count, "tanh"))
        steps = [["--simplify"], ["--shape", "x=batch,8"], ["--to", str(count // 10)], ["--replace", find, replacement],
                 ["--then", other], ["--float16"], ["--opset", "13"]]
        edits = {step[0]: command("edit", model, folder / "out.json", *step, "--no-verify") for step in steps}
        return edits | {"diff": command("diff", model, other, status=1)}

    small, large = jobs(2000), jobs(20000)
    print_heading("The whole command", "2,000 nodes, s", "20,000 nodes, s", "Ratio")
    for name in small:
        rounds = [(seconds_of(small[name]), seconds_of(large[name])) for _ in range(5)]
        print_row(f"`{name}`", median(a for a, _ in rounds), median(b for _, b in rounds),
                  median(b / a for a, b in rounds))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        race_on_swin(Path(scratch))
        scaling(Path(scratch))
