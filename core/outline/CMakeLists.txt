module(sw_outline PUBLIC sw_io)
