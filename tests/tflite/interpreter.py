"""Runs a model in TFLite: a quantized one with its reference kernels, and any other with its ordinary ones.

The reference kernel of LOCAL_RESPONSE_NORMALIZATION leaves out the last channel of each window.
"""

import contextlib

import tensorflow as tf


def interpret(model, inputs):
    kernels = tf.lite.experimental.OpResolverType
    interpreter = tf.lite.Interpreter(model_content=model,
                                      experimental_op_resolver_type=kernels.BUILTIN_WITHOUT_DEFAULT_DELEGATES)
    if any(tensor["quantization"][0] for tensor in interpreter.get_tensor_details()):
        with contextlib.suppress(ValueError):  # A few versions of operators have no reference kernel.
            interpreter = tf.lite.Interpreter(model_content=model, experimental_op_resolver_type=kernels.BUILTIN_REF)
    for detail in interpreter.get_input_details():
        interpreter.resize_tensor_input(detail["index"], inputs[detail["name"]].shape)
    interpreter.allocate_tensors()
    for detail in interpreter.get_input_details():
        interpreter.set_tensor(detail["index"], inputs[detail["name"]])
    interpreter.invoke()
    return {detail["name"]: interpreter.get_tensor(detail["index"]) for detail in interpreter.get_output_details()}
