module(sw_tensor PUBLIC sw_system fmt::fmt)
