"""Prints the peak memory of each command on a model whose side file is 1 GB. It needs 3 GB of temporary disk."""

import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import onnx
from onnx import helper
from peer import PROGRAM

WIDTH, LAYERS = 2048, 60


def write_model(folder):
    weights = np.eye(WIDTH, dtype=np.float32).tobytes()
    nodes, tensors = [], []
    with open(folder / "weights.bin", "wb") as file:
        for k in range(LAYERS):
            tensor = onnx.TensorProto(name=f"w{k}", dims=[WIDTH, WIDTH], data_type=onnx.TensorProto.FLOAT,
                                      data_location=onnx.TensorProto.EXTERNAL)
            for key, value in [("location", "weights.bin"), ("offset", file.tell()), ("length", len(weights))]:
                tensor.external_data.add(key=key, value=str(value))
            file.write(weights)
            tensors.append(tensor)
            nodes.append(helper.make_node("MatMul", [f"x{k}", f"w{k}"], [f"x{k + 1}"]))
    first, last = (helper.make_tensor_value_info(f"x{k}", onnx.TensorProto.FLOAT, [4, WIDTH]) for k in (0, LAYERS))
    model = helper.make_model(helper.make_graph(nodes, "chain", [first], [last], tensors))
    (folder / "model.onnx").write_bytes(model.SerializeToString())
    np.save(folder / "x.npy", np.ones([4, WIDTH], np.float32))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        write_model(Path(scratch))
        for command in ["check model.onnx", "convert model.onnx graph.json", "convert graph.json back.onnx",
                        "check back.onnx", "run model.onnx -i x0=x.npy -o out --backend cpu"]:
            process = subprocess.Popen([PROGRAM, *command.split()], cwd=scratch, stdout=subprocess.DEVNULL)
            _, status, usage = os.wait4(process.pid, 0)
            print(f"{command}: {usage.ru_maxrss * 1024 / 1e9:.2f} GB" if status == 0 else f"{command}: failed")
