module(sw_outline PUBLIC sw_formats)
