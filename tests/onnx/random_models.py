"""Seeded random ONNX graphs, for record_models.py. A node is kept only if ONNX Runtime runs it with tame results."""

import numpy as np
from onnx import helper

from peer import in_onnxruntime, model_of

MAPS = "Relu LeakyRelu Elu Gelu Sigmoid HardSwish Softplus Tanh Abs Neg Erf Sin Softmax LogSoftmax".split()
# These jump, so they read only values that carry no rounding error.
STEPS = "Floor Round Sign Cast Less ArgMax".split()
EXACT = "Transpose Flatten Slice Concat Gather Pad Relu Abs Neg Min Max MaxPool".split() + STEPS


class RandomGraph:
    """Each recipe takes a value's name and shape, and gives an operator, its inputs and its attributes."""

    def __init__(self, seed, largest):
        self.random, self.largest = np.random.default_rng(seed), largest
        self.nodes, self.weights = [], {}
        shape = [self.pick([1, 2]), *self.each(self.pick([1, 2, 3, 3, 3]), 1, round(largest ** (1 / 3)))]
        self.values, self.exact = {"x": self.data(shape)}, {"x"}

    def pick(self, items):
        return items[self.random.integers(len(items))]

    def each(self, count, low, high):
        return self.random.integers(low, high + 1, count).tolist()

    def data(self, shape, dtype=np.float32):
        return np.asarray(self.random.integers(-24, 25, shape) / (8 if dtype == np.float32 else 1), dtype)

    def window(self, shape):
        kernel = self.each(len(shape) - 2, 1, 3)
        return {"kernel_shape": kernel, "strides": self.each(len(kernel), 1, 2),
                "pads": [self.pick(range(size)) for size in kernel * 2]}

    def layer(self, x, shape):
        window, groups, units = self.window(shape), self.pick([1, shape[1]]), self.pick([1, 3, 4])
        return self.pick([
            ("Conv", [x, self.data([units * groups, shape[1] // groups, *window["kernel_shape"]]) / 4,
                      self.data([units * groups])], {**window, "group": groups}),
            ("ConvTranspose", [x, self.data([shape[1], units, *window["kernel_shape"]]) / 4], window),
            (self.pick(["MaxPool", "AveragePool"]), [x], {**window, "ceil_mode": self.pick([0, 1])}),
            ("MatMul", [x, self.data([shape[-1], units]) / 4], {}),
            ("LayerNormalization", [x, self.data(shape[-1:])], {"epsilon": 0.1})])

    def move(self, x, shape):
        axis, rank = self.pick(range(len(shape))), len(shape)
        return self.pick([
            ("Transpose", [x], {"perm": self.random.permutation(rank).tolist()}),
            ("Flatten", [x], {"axis": axis}),
            ("Slice", [x, *np.int64(self.pick([[[1], [99], [axis], [2]], [[-1], [-99], [axis], [-1]]]))], {}),
            ("Concat", [x, self.pick(list(self.values))], {"axis": axis}),
            ("Gather", [x, self.random.integers(-shape[axis], shape[axis], 3)], {"axis": axis}),
            ("Pad", [x, self.random.integers(0, 2, 2 * rank)], {"mode": self.pick(["constant", "edge"])}),
            ("Reduce" + self.pick(["Sum", "Mean", "Max"]), [x, np.int64([axis])], {"keepdims": self.pick([0, 1])})])

    def compute(self, x, shape):
        dtype = self.values[x].dtype
        other = self.pick([self.pick(list(self.values)), self.data([self.pick([1, size]) for size in shape], dtype)])
        return self.pick([
            (self.pick(MAPS), [x], {}), (self.pick(["Floor", "Round", "Sign", "ArgMax"]), [x], {}),
            (self.pick(["Add", "Sub", "Mul", "Min", "Max", "Less"]), [x, other], {}),
            ("Div", [x, np.array(self.pick([3, -7]), dtype)], {}),
            ("Cast", [x], {"to": self.pick([1, 1, 6, 7])})])

    def grow(self):
        x = self.pick([list(self.values)[-1]] * 3 + [self.pick(list(self.values))])
        shape = self.values[x].shape
        recipes = [self.compute] + [self.move] * (len(shape) > 0) + [self.layer] * (len(shape) > 1)
        op, inputs, attributes = self.pick(recipes)(x, shape)
        if attributes.get("kernel_shape") == []:
            return
        output = f"v{len(self.nodes)}"
        weights = {f"{output}_{k}": each for k, each in enumerate(inputs) if not isinstance(each, str)}
        read = {each: self.values[each] for each in inputs if isinstance(each, str)}
        names = [each if isinstance(each, str) else f"{output}_{k}" for k, each in enumerate(inputs)]
        node, is_exact = helper.make_node(op, names, [output], **attributes), self.exact.issuperset(read)
        try:
            (result,) = in_onnxruntime(model_of([node], read, weights, [output], 21).SerializeToString(), read)
        except Exception:  # The recipe does not suit this value. ONNX Runtime's errors share no base class.
            return
        if 0 < result.size <= self.largest and 0 < abs(result * 1.0).max() < 50 and (is_exact or op not in STEPS):
            self.nodes.append(node)
            self.weights.update(weights)
            self.values[output] = result
            self.exact |= {output} if is_exact and op in EXACT or result.dtype.kind != "f" else set()


def add_random(case, seed, count, largest):
    for index in range(count):
        graph = RandomGraph([seed, index], largest)
        for _ in range(200):
            if len(graph.nodes) < 4 + index % 8:
                graph.grow()
        read = {name for node in graph.nodes for name in node.input}
        shape = [graph.pick([size, f"n{axis}"]) for axis, size in enumerate(graph.values["x"].shape)]
        case(f"random {seed} {index}", graph.nodes, {"x": graph.values["x"]}, graph.weights, opset=21,
             shapes={"x": shape}, outputs=[name for name in graph.values if name not in read])
