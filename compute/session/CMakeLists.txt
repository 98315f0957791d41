module(sw_session PUBLIC sw_plan PRIVATE sw_formats sw_reference sw_cpu sw_vulkan)
