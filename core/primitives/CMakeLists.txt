module(sw_primitives PUBLIC sw_graph)
