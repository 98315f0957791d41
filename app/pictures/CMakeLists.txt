find_package(Qt6 REQUIRED COMPONENTS Gui)
room(sw_pictures PUBLIC sw_io sw_layout Qt6::Gui)
