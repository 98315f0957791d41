module(sw_graph PUBLIC sw_tensor)
