module(sw_ops PUBLIC sw_primitives)
optimize_lightly(sw_ops)
