module(sw_tensor PUBLIC fmt::fmt)
