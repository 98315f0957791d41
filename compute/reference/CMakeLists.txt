module(sw_reference PUBLIC sw_primitives)
