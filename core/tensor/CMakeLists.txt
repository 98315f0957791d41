room(sw_tensor PUBLIC fmt::fmt)
