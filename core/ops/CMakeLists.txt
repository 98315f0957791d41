module(sw_ops PUBLIC sw_primitives)
