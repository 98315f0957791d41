"""Cases of the operators that ONNX Runtime's optimiser, quantizer and model builder write, for compare_imports.py."""

from functools import partial

import numpy as np
from peer import noise, rng


def ints(*values):
    return np.array(values, np.int32)


def steps(*shape, dtype="uint8"):
    return rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)


def grid(scale, zero_point, dtype="uint8"):
    return np.array(scale, np.float32), np.array(zero_point, dtype)


def fused_cases(own, standard):
    x, skip, gamma, beta, bias = noise(2, 3, 8), noise(2, 3, 8), noise(8), noise(8), noise(8)
    own("Gelu", x)
    own("BiasGelu", x, bias)
    own("FastGelu", x, bias)
    own("QuickGelu", x, alpha=1.5)
    own("SkipLayerNormalization", x, skip, gamma, beta, bias, epsilon=1e-3)
    own("SkipSimplifiedLayerNormalization", x, skip, gamma, epsilon=1e-3)
    standard("SimplifiedLayerNormalization", x, gamma, epsilon=1e-3)
    own("FusedMatMul", x, noise(2, 4, 8), alpha=0.5, transB=1)
    own("FusedGemm", noise(3, 4), noise(5, 4), noise(5), transB=1, activation="Relu")
    own("FusedConv", noise(1, 2, 4, 4), noise(3, 2, 3, 3), noise(3), pads=[1, 1, 1, 1], activation="Relu")
    own("EmbedLayerNormalization", ints([1, 4, 2], [0, 3, 3]), ints([0, 0, 1], [0, 1, 1]), noise(5, 8), noise(4, 8),
        noise(2, 8), gamma, beta, ints([1, 1, 0], [1, 1, 1]), outputs=2)


def attention_cases(own):
    x, weights, bias = noise(2, 3, 8), noise(8, 24) / 4, noise(24)
    seen = ints([1, 1, 0], [1, 1, 1])
    for mask in [None, ints(2, 3), seen]:
        own("Attention", x, weights, bias, mask, num_heads=2)
    own("Attention", x, weights, bias, None, noise(2, 2, 2, 2, 4), num_heads=2, unidirectional=1, outputs=2)
    own("Attention", x, weights, bias, None, None, noise(1, 2, 3, 3), num_heads=2, scale=0.25)
    own("QAttention", steps(2, 3, 8), steps(8, 24, dtype="int8") // 4, bias, np.float32(0.01), np.float32(0.02),
        ints(2, 3), np.uint8(120), np.int8(0), num_heads=2)
    key, value = noise(2, 3, 8), noise(2, 3, 8)
    own("MultiHeadAttention", x, key, value, bias, seen, num_heads=2)
    own("MultiHeadAttention", x, noise(2, 5, 8), noise(2, 5, 12), num_heads=2)
    own("MultiHeadAttention", x, key, value, None, None, None, noise(2, 2, 2, 4), noise(2, 2, 2, 4), num_heads=2,
        unidirectional=1, outputs=3)
    angles = noise(9, 8)
    turns = np.cos(angles), np.sin(angles)
    own("RotaryEmbedding", noise(2, 3, 32), ints([0, 1, 2], [4, 5, 6]).astype(np.int64), *turns)
    own("RotaryEmbedding", noise(1, 2, 3, 16), np.array([2]), *turns, interleaved=1)
    grouped = partial(own, "GroupQueryAttention", num_heads=4, kv_num_heads=2, outputs=3)
    prompt = noise(1, 4, 64), noise(1, 4, 32), noise(1, 4, 32), None, None, ints(3), np.int32(4)
    step = noise(1, 1, 64), noise(1, 1, 32), noise(1, 1, 32), noise(1, 2, 3, 16), noise(1, 2, 3, 16), *prompt[5:]
    for inputs in [prompt, step]:
        grouped(*inputs)
        grouped(*inputs, *turns, do_rotary=1, softcap=2.0)
        grouped(*inputs, local_window_size=2)
    grouped(noise(1, 1, 128), None, None, *step[3:])


def quantized_cases(own):
    a, b, result = (steps(2, 6), *grid(0.031, 120)), (steps(6), *grid(0.017, 90)), grid(0.047, 110)
    own("QLinearAdd", *a, *b, *result)
    own("QLinearMul", *a, *b, *result)
    own("QLinearSigmoid", *a, *grid(1 / 256, 0))
    own("QLinearLeakyRelu", *a, *result, alpha=0.2)
    own("QLinearSoftmax", *a, *grid(1 / 256, 0), axis=-1, opset=13)
    own("QLinearConcat", np.float32(0.047), result[1], *a, steps(1, 6), *b[1:], axis=0)
    own("QLinearWhere", noise(2, 6, dtype="bool"), *a, *b, *result)
    picture = steps(1, 2, 4, 4), *grid(0.031, 120)
    own("QLinearAveragePool", *picture, *result, kernel_shape=[3, 3])
    own("QLinearGlobalAveragePool", *picture, *result)
    weights = steps(6, 3, dtype="int8") // 2
    own("QGemm", *a, weights, *grid([0.01, 0.02, 0.03], [0, 0, 0], "int8"), ints(5, -70, 900), *grid(0.11, 128))
    own("MatMulIntegerToFloat", a[0], weights, a[1], np.float32(0.02), a[2], np.int8(0), noise(3))
    own("DynamicQuantizeMatMul", noise(2, 6) * 1.013, weights, np.float32(0.02), np.int8(0), noise(3))
    packed = partial(own, "MatMulNBits", noise(2, 40), N=3, K=40, block_size=16)
    packed(steps(3, 3, 8), noise(9) / 16, bits=4)
    packed(steps(3, 3, 8), noise(9) / 16, steps(6), bits=4)


def add_runtime_cases(case):
    def add(domain, op_type, *inputs, **attributes):
        case(op_type, [17], *inputs, domain=domain, **attributes)

    own = partial(add, "com.microsoft")
    fused_cases(own, partial(add, ""))
    attention_cases(own)
    quantized_cases(own)
