module(sw_layout)
