"""Times onnx.shape_inference on the model that is equivalent to editor_bench's graph.

usage: onnx_baseline.py [NODE COUNT]
"""

import statistics
import sys
import time

import onnx
from onnx import TensorProto, helper


def residual_model(count):
    nodes, biases, last = [], [], "x"
    window = {"kernel_shape": [3, 3], "auto_pad": "SAME_UPPER"}
    for k in range(count // 5):
        biases.append(helper.make_tensor(f"bias{k}", TensorProto.FLOAT, [4, 1, 1], [0.5, -0.5, 0.25, 0]))
        nodes += [
            helper.make_node("Add", [last, f"bias{k}"], [f"biased{k}"]),
            helper.make_node("AveragePool", [f"biased{k}"], [f"avg{k}"], **window),
            helper.make_node("MaxPool", [f"biased{k}"], [f"max{k}"], **window),
            # The coefficients would take more nodes, and are left out in the baseline's favour.
            helper.make_node("Sum", [f"avg{k}", f"max{k}", last], [f"join{k}"]),
        ]
        last = f"join{k}"
    source = helper.make_tensor_value_info("x", TensorProto.FLOAT, [1, 4, 8, 8])
    result = helper.make_tensor_value_info(last, TensorProto.FLOAT, None)
    return helper.make_model(helper.make_graph(nodes, "residual", [source], [result], biases))


def main():
    model = residual_model(int(sys.argv[1]) if len(sys.argv) > 1 else 20000)
    times = []
    for _ in range(11):
        start = time.process_time()
        inferred = onnx.shape_inference.infer_shapes(model, strict_mode=True)
        times.append(1000 * (time.process_time() - start))
    assert [size.dim_value for size in inferred.graph.output[0].type.tensor_type.shape.dim] == [1, 4, 8, 8]
    print(f"onnx {onnx.__version__} shape inference: {statistics.median(times):.1f} ms of CPU time")


if __name__ == "__main__":
    main()
