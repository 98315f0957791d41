module(sw_edit PUBLIC sw_session sw_formats)
optimize_lightly(sw_edit)
