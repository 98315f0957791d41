module(sw_outline PUBLIC sw_io)
optimize_lightly(sw_outline)
