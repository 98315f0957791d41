room(sw_layout)
