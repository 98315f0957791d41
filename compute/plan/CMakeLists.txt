module(sw_plan PUBLIC sw_infer)
