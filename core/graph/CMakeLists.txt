room(sw_graph PUBLIC sw_tensor)
