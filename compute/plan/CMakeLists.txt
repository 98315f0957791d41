room(sw_plan PUBLIC sw_infer)
