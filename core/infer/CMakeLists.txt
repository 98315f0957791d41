module(sw_infer PUBLIC sw_ops)
