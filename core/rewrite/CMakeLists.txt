module(sw_rewrite PUBLIC sw_io)
