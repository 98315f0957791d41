"""Makes small TFLite models, and records them with what TFLite's reference kernels give, in recorded.npz.

usage: tests/bench/race/peers.sh tf tests/tflite/record_models.py

The archive holds NAME/model, as bytes, and NAME/in/TENSOR and NAME/out/TENSOR. A name ends in how the model is
stored: float, int8, uint8, float16, or hybrid for int8 weights with float values.
"""

import contextlib
import io
from pathlib import Path

import numpy as np
import tensorflow as tf
from interpreter import interpret

RANDOM = np.random.default_rng(16)
IMAGE, ROWS = (1, 5, 6, 3), (4, 7)
nn = tf.nn


def noise(*shape):
    return RANDOM.standard_normal(shape, np.float32)


def weights(*shape):
    return tf.constant(noise(*shape) * RANDOM.uniform(0.1, 0.6, shape[-1]).astype(np.float32))


def quantizable_operators():
    kernel, depth, up, dense = weights(3, 2, 3, 4), weights(3, 3, 3, 2), weights(3, 3, 2, 3), weights(7, 4)
    bias, slope = weights(4), weights(3)
    return {
        "add": (lambda a, b: nn.relu(a + b), IMAGE, (3,)),
        "sub": (lambda a, b: a - b, ROWS, (4, 1)),
        "mul": (lambda a, b: a * b, ROWS, ROWS),
        "squared_difference": (tf.math.squared_difference, ROWS, ROWS),
        "select": (lambda a, b: tf.where(a < b, tf.minimum(a, b), b * 2), ROWS, ROWS),
        "conv": (lambda a: nn.relu6(nn.conv2d(a, kernel, 2, "SAME") + bias), IMAGE),
        "conv_dilated": (lambda a: nn.conv2d(a, kernel, 1, "VALID", dilations=2), IMAGE),
        "depthwise": (lambda a: nn.depthwise_conv2d(a, depth, [1, 2, 2, 1], "SAME"), IMAGE),
        "transpose_conv": (lambda a: nn.conv2d_transpose(a, up, [1, 10, 11, 2], 2, "SAME"), IMAGE),
        "fully_connected": (lambda a: nn.relu(a @ dense + bias), ROWS),
        "batch_matmul": (lambda a, b: tf.matmul(a, b, transpose_b=True), (2, 3, 4), (2, 5, 4)),
        "pools": (lambda a: nn.avg_pool2d(a, 3, 2, "SAME") + nn.max_pool2d(a, 2, 2, "SAME"), IMAGE),
        "space_to_batch": (lambda a: tf.space_to_batch(a, [2, 3], [[1, 0], [2, 1]]), IMAGE),
        "batch_to_space": (lambda a: tf.batch_to_space(a, [2, 2], [[1, 0], [0, 1]]), (4, 2, 3, 2)),
        "depth_and_space": (lambda a: nn.depth_to_space(nn.space_to_depth(a, 2)[:, 1:], 2), (1, 4, 6, 2)),
        "mean": (lambda a: tf.reduce_mean(a, [1, 2]), IMAGE),
        "extremes": (lambda a: tf.reduce_max(a, 1) - tf.reduce_min(a, 1), ROWS),
        "softmax": (nn.softmax, ROWS),
        "log_softmax": (nn.log_softmax, ROWS),
        "l2_normalize": (lambda a: nn.l2_normalize(a, -1), ROWS),
        "logistic": (tf.sigmoid, ROWS),
        "tanh": (tf.tanh, ROWS),
        "hard_swish": (lambda a: a * nn.relu6(a + 3) * (1 / 6), ROWS),
        "gelu": (nn.gelu, ROWS),
        "leaky_relu": (nn.leaky_relu, ROWS),
        "prelu": (lambda a: nn.relu(a) + slope * -nn.relu(-a), IMAGE),
        "rsqrt": (lambda a: tf.math.rsqrt(tf.abs(a) + 1), ROWS),
        "concatenation": (lambda a, b: tf.concat([a, b * 3], 0), ROWS, ROWS),
        "pack_and_unpack": (lambda a, b: tf.unstack(tf.stack([a, b], 1), axis=2)[3], ROWS, ROWS),
        "pads": (lambda a: tf.pad(tf.pad(a, [[1, 0], [2, 1]]), [[2, 0], [0, 3]], "REFLECT"), ROWS),
        "slices": (lambda a: tf.split(tf.transpose(a[0, ::-2, 1:], [2, 0, 1]), [1, 2])[1], IMAGE),
        "gather": (lambda a: tf.tile(tf.gather(a, [5, 0, 2], axis=1), [2, 1]), ROWS),
        "resize_bilinear": (lambda a: tf.image.resize(a, (8, 4)), IMAGE),
        "resize_nearest": (lambda a: tf.image.resize(a, (7, 13), "nearest"), IMAGE),
    }


def halved_until_small(a):
    return tf.while_loop(lambda x: tf.reduce_max(x) > 0.3, lambda x: [x * 0.5], [a])[0]


def float_operators():
    volume = weights(2, 2, 2, 2, 3)
    return {
        "arithmetic": (lambda a, b: tf.math.floormod(a, b) + a // b + tf.abs(a) ** b - a / b, ROWS, (7,)),
        "functions": (lambda a: tf.sin(a) * tf.cos(-a) + tf.math.log(tf.exp(a) + 1) + tf.sqrt(a * a), ROWS),
        "rounding": (lambda a: tf.round(a) + tf.floor(a) * tf.math.ceil(a) + tf.sign(a) + nn.elu(a), ROWS),
        "logic": (lambda a, b: tf.reduce_any((a >= b) & ~(a > 1) | (b <= -2), 1), ROWS, ROWS),
        "totals": (lambda a: tf.cumsum(a, 1, True, True) + tf.reduce_prod(a, 0) + tf.reduce_sum(a), ROWS),
        "indices": (lambda a: tf.one_hot(tf.argmax(a, 1), 7) + tf.cast(nn.top_k(a, 7).indices, tf.float32), ROWS),
        "moves": (lambda a: tf.broadcast_to(tf.reverse(tf.gather_nd(a, [[2], [0]]), [1])[None], [3, 2, 7]), ROWS),
        "nonzero": (lambda a: tf.where(a > 1), ROWS),
        "local_response": (lambda a: nn.local_response_normalization(a, 1, 1.5, 0.3, 0.6), IMAGE),
        "conv_3d": (lambda a: nn.conv3d(a, volume, [1, 1, 2, 1, 1], "SAME"), (1, 3, 4, 3, 2)),
        "if": (lambda a, b: tf.cond(tf.reduce_sum(a) > 0, lambda: tf.tanh(a @ b), lambda: a - b), (3, 3), (3, 3)),
        "while": (halved_until_small, ROWS),
    }


def small_network():
    """Its two middle layers have the 1,024 weights from which the converter stores them as int8 in a hybrid model."""
    stem, wide, depth, head = weights(3, 3, 3, 16), weights(1, 1, 16, 128), weights(3, 3, 128, 1), weights(128, 8)

    def network(a):
        x = nn.relu(nn.conv2d(nn.relu(nn.conv2d(a, stem, 2, "SAME")), wide, 1, "SAME"))
        return tf.reduce_mean(x + nn.relu6(nn.depthwise_conv2d(x, depth, [1] * 4, "SAME")), [1, 2]) @ head

    return network


def concrete(function, shapes):
    return tf.function(function).get_concrete_function(*[tf.TensorSpec(s, name=n) for s, n in zip(shapes, "ab")])


def converted(converter, **settings):
    for name, value in settings.items():
        setattr(converter, name, value)
    with contextlib.redirect_stdout(io.StringIO()):
        return converter.convert()


def convert(function, shapes, kind="float", **settings):
    converter = tf.lite.TFLiteConverter.from_concrete_functions([concrete(function, shapes)])
    if kind != "float":
        converter.optimizations = [tf.lite.Optimize.DEFAULT]
    if kind == "float16":
        converter.target_spec.supported_types = [tf.float16]
    if kind in ("int8", "uint8"):
        converter.representative_dataset = lambda: ([noise(*shape) * 2 + 0.5 for shape in shapes] for _ in range(4))
        converter.inference_input_type = converter.inference_output_type = getattr(tf, kind)
    return converted(converter, **settings)


class TwoSignatures(tf.Module):
    @tf.function(input_signature=[tf.TensorSpec([None, 3], name="features")])
    def encode(self, features):
        return {"code": tf.tanh(features)}

    @tf.function(input_signature=[tf.TensorSpec([2], name="code")])
    def widen(self, code):
        return {"doubled": code * 2}


class Counter(tf.Module):
    def __init__(self):
        self.total = tf.Variable([1.0, 2.0])

    @tf.function(input_signature=[tf.TensorSpec([2], name="step")])
    def count(self, step):
        self.total.assign_add(step)
        return {"total": self.total.read_value()}


def from_module(module, *methods):
    functions = [getattr(module, name).get_concrete_function() for name in methods]
    return converted(tf.lite.TFLiteConverter.from_concrete_functions(functions, module))


def models():
    for name, (function, *shapes) in quantizable_operators().items():
        for kind in ("float", "int8", *(["uint8"] if name in ("add", "conv", "space_to_batch") else [])):
            yield f"{name}_{kind}", convert(function, shapes, kind)
    for name, (function, *shapes) in float_operators().items():
        yield f"{name}_float", convert(function, shapes)
    network = small_network()
    for kind in ("float", "int8", "float16", "hybrid"):
        yield f"network_{kind}", convert(network, [(1, 8, 8, 3)], kind)
    yield "free_sizes_float", convert(lambda a: tf.reshape(nn.max_pool2d(a, 2, 2, "SAME"), [tf.shape(a)[0], -1]),
                                      [(None, 4, 4, 2)])
    mostly_zero = tf.constant(noise(16, 16) * (RANDOM.random((16, 16)) < 0.2))
    yield "sparse_float", convert(lambda a: a @ mostly_zero, [(2, 16)],
                                  optimizations=[tf.lite.Optimize.EXPERIMENTAL_SPARSITY])
    yield "outside_float", convert(lambda a: a @ mostly_zero, [(2, 16)], _experimental_use_buffer_offset=True)
    yield "signatures_float", from_module(TwoSignatures(), "encode", "widen")


def models_that_do_not_run():
    yield "custom", convert(lambda a: nn.relu(tf.math.bessel_i0e(a + 1)), [ROWS], allow_custom_ops=True)
    yield "variable", from_module(Counter(), "count")


def inputs_for(model):
    inputs = {}
    for detail in tf.lite.Interpreter(model_content=model).get_input_details():
        dtype, shape = np.dtype(detail["dtype"]), detail["shape"]
        inputs[detail["name"]] = (noise(*shape) * 2 + 0.5 if dtype.kind == "f" else
                                  RANDOM.integers(np.iinfo(dtype).min, np.iinfo(dtype).max + 1, shape, dtype))
    return inputs


if __name__ == "__main__":
    arrays = {f"{name}/model": np.frombuffer(model, np.uint8) for name, model in models_that_do_not_run()}
    for name, model in models():
        inputs = inputs_for(model)
        arrays[f"{name}/model"] = np.frombuffer(model, np.uint8)
        arrays |= {f"{name}/in/{tensor}": value for tensor, value in inputs.items()}
        arrays |= {f"{name}/out/{tensor}": value for tensor, value in interpret(model, inputs).items()}
    np.savez_compressed(Path(__file__).parent / "recorded.npz", **arrays)
