room(sw_session PUBLIC sw_plan PRIVATE sw_io sw_reference sw_cpu sw_vulkan)
