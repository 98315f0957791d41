"""Runs a model with TFLite's reference kernels."""

import tensorflow as tf


def interpret(model, inputs):
    kernels = tf.lite.experimental.OpResolverType
    try:
        interpreter = tf.lite.Interpreter(model_content=model, experimental_op_resolver_type=kernels.BUILTIN_REF)
    except ValueError:  # A few versions of operators have no reference kernel.
        interpreter = tf.lite.Interpreter(model_content=model,
                                          experimental_op_resolver_type=kernels.BUILTIN_WITHOUT_DEFAULT_DELEGATES)
    for detail in interpreter.get_input_details():
        interpreter.resize_tensor_input(detail["index"], inputs[detail["name"]].shape)
    interpreter.allocate_tensors()
    for detail in interpreter.get_input_details():
        interpreter.set_tensor(detail["index"], inputs[detail["name"]])
    interpreter.invoke()
    return {detail["name"]: interpreter.get_tensor(detail["index"]) for detail in interpreter.get_output_details()}
