module(sw_edit PUBLIC sw_session sw_formats)
