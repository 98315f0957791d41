module(sw_rewrite PUBLIC sw_io)
optimize_lightly(sw_rewrite)
