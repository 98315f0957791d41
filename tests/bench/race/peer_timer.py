"""Times one peer on one workload, and prints its median in milliseconds as JSON.

usage: peer_timer.py PEER WORKLOAD FOLDER
FOLDER holds each input as <id>.npy; the peer's result is written there as <PEER>.npy.
Inputs are in the peer's memory before the clock starts, and results stay there.
"""

import json
import os
import statistics
import sys
import time
from pathlib import Path

import numpy as np

THREADS = len(os.sched_getaffinity(0))
REPORT = {}


def peak_bytes():
    return 1024 * int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0])


def explicit_padding(attrs, sizes):
    if attrs["padding"] != "same":
        return attrs["padding"]
    totals = [max((-(-n // s) - 1) * s + k - n, 0) for n, k, s in zip(sizes, attrs["kernel"], attrs["strides"])]
    return [[t // 2, t - t // 2] for t in totals]


def as_function(nodes, constant, operators):
    """The workload as a function of its inputs, in a framework whose tensors have + - and *."""
    constants = {n["id"]: constant(np.float32(np.linspace(*n["attrs"]["range"], *n["attrs"]["shape"])))
                 for n in nodes if n["op"] == "constant"}
    names = [n["id"] for n in nodes if n["op"] == "input"]
    steps = [n for n in nodes if n["op"] not in ("input", "constant", "output")]

    def eltwise(a, b, attrs):
        if "coefficients" in attrs:
            a, b = a * attrs["coefficients"][0], b * attrs["coefficients"][1]
        mode = attrs["mode"]
        y = a + b if mode == "sum" else a * b if mode == "prod" else operators[mode](a, b)
        return operators["relu"](y, attrs.get("negative_slope", 0)) if "activation" in attrs else y

    table = {**operators, "eltwise": eltwise, "bias_add": lambda x, b, _: x + b}

    def function(*inputs):
        values = {**constants, **dict(zip(names, inputs))}
        for step in steps:
            values[step["id"]] = table[step["op"]](*[values[i] for i in step["inputs"]], step["attrs"])
        return values[steps[-1]["id"]]

    return function


def torch_function(nodes):
    import torch
    import torch.nn.functional as F

    def pool(x, attrs):
        channels_last = attrs.get("layout", "NHWC") == "NHWC"
        x = x.permute(0, 3, 1, 2) if channels_last else x
        pads = explicit_padding(attrs, [int(n) for n in x.shape[2:]])
        window = dict(kernel_size=attrs["kernel"], stride=attrs["strides"], padding=[p[0] for p in pads])
        window["ceil_mode"] = pads[0][0] != pads[0][1]
        y = F.max_pool2d(x, **window) if attrs["mode"] == "max" else F.avg_pool2d(x, count_include_pad=False, **window)
        return y.permute(0, 2, 3, 1).contiguous() if channels_last else y

    def space_to_batch(x, attrs):
        (bh, bw), (rows, columns) = attrs["block"], attrs["padding"]
        x = F.pad(x, [0, 0, *columns, *rows])
        n, h, w, c = x.shape
        return x.reshape(n, h // bh, bh, w // bw, bw, c).permute(2, 4, 0, 1, 3, 5).reshape(-1, h // bh, w // bw, c)

    return as_function(nodes, torch.from_numpy, {
        "max": torch.maximum, "squared_diff": lambda a, b: (a - b) * (a - b), "pool": pool,
        "relu": lambda x, slope: F.leaky_relu(x, slope) if slope else F.relu(x), "space_to_batch": space_to_batch,
    })


def tf_function(nodes):
    import tensorflow as tf

    def pool(x, attrs):
        channels_first = attrs.get("layout") == "NCHW"
        x = tf.transpose(x, [0, 2, 3, 1]) if channels_first else x
        padding = "SAME"
        if attrs["padding"] not in ("same", explicit_padding({**attrs, "padding": "same"}, x.shape[1:3])):
            assert attrs["mode"] == "max", "TensorFlow cannot leave other padding out of an average"
            x, padding = tf.pad(x, [[0, 0], *attrs["padding"], [0, 0]], constant_values=-3e38), "VALID"
        function = tf.nn.max_pool2d if attrs["mode"] == "max" else tf.nn.avg_pool2d
        y = function(x, attrs["kernel"], attrs["strides"], padding)
        return tf.transpose(y, [0, 3, 1, 2]) if channels_first else y

    return as_function(nodes, lambda array: array, {
        "max": tf.maximum, "squared_diff": tf.math.squared_difference, "pool": pool,
        "relu": lambda x, slope: tf.nn.leaky_relu(x, slope) if slope else tf.nn.relu(x),
        "space_to_batch": lambda x, attrs: tf.space_to_batch(x, attrs["block"], attrs["padding"]),
    })


def start_torch(nodes, inputs, compiled=False):
    import torch

    torch.set_grad_enabled(False)
    function = torch.compile(torch_function(nodes)) if compiled else torch_function(nodes)
    tensors = [torch.from_numpy(x) for x in inputs]
    return lambda: function(*tensors)


def start_onnxruntime(model, feeds):
    import onnxruntime as ort

    options = ort.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = THREADS, 3
    began, bytes_before = time.perf_counter(), peak_bytes()
    session = ort.InferenceSession(model, options)
    binding, name = session.io_binding(), session.get_outputs()[0].name
    result = session.run([name], feeds)[0].copy()
    REPORT.update(start_ms=1e3 * (time.perf_counter() - began), peak_bytes=peak_bytes() - bytes_before)
    for key, array in feeds.items():
        binding.bind_cpu_input(key, array)
    binding.bind_output(name, "cpu", 0, result.dtype, result.shape, result.ctypes.data)
    return lambda: (session.run_with_iobinding(binding), result)[1]


def to_onnx(nodes, feeds):
    import io

    import torch

    module = type("Workload", (torch.nn.Module,), {"forward": staticmethod(torch_function(nodes))})()
    buffer = io.BytesIO()
    samples = tuple(map(torch.from_numpy, feeds.values()))
    torch.onnx.export(module, samples, buffer, input_names=list(feeds), dynamo=False)
    return buffer.getvalue()


def start_xla(nodes, inputs):
    import tensorflow as tf

    function, tensors = tf.function(tf_function(nodes), jit_compile=True), [tf.constant(x) for x in inputs]
    return lambda: function(*tensors)


def start_tflite(nodes, feeds):
    import tensorflow as tf

    specs = [tf.TensorSpec(x.shape, x.dtype, name) for name, x in feeds.items()]
    concrete = tf.function(tf_function(nodes)).get_concrete_function(*specs)
    model = tf.lite.TFLiteConverter.from_concrete_functions([concrete]).convert()
    interpreter = tf.lite.Interpreter(model_content=model, num_threads=THREADS)
    interpreter.allocate_tensors()
    for detail in interpreter.get_input_details():
        interpreter.set_tensor(detail["index"], feeds[detail["name"]])
    result = interpreter.tensor(interpreter.get_output_details()[0]["index"])
    return lambda: (interpreter.invoke(), result())[1]


def start(peer, workload, folder):
    if workload.suffix == ".onnx":
        return start_onnxruntime(str(workload), {"x": np.load(folder / "x.npy")})
    nodes = json.loads(workload.read_text())["nodes"]
    feeds = {n["id"]: np.load(folder / f"{n['id']}.npy") for n in nodes if n["op"] == "input"}
    return {
        "onnxruntime": lambda: start_onnxruntime(to_onnx(nodes, feeds), feeds),
        "torch": lambda: start_torch(nodes, feeds.values()),
        "torch.compile": lambda: start_torch(nodes, feeds.values(), compiled=True),
        "xla": lambda: start_xla(nodes, feeds.values()),
        "tflite": lambda: start_tflite(nodes, feeds),
    }[peer]()


def main():
    peer, workload, folder = sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3])
    run = start(peer, workload, folder)
    np.save(folder / f"{peer}.npy", np.asarray(run()))
    times = []
    for _ in range(23):
        began = time.perf_counter()
        run()
        times.append(1e3 * (time.perf_counter() - began))
    print(json.dumps({**REPORT, "median_ms": statistics.median(times[3:])}))


if __name__ == "__main__":
    main()
