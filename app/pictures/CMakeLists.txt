find_package(Qt6 REQUIRED COMPONENTS Gui Svg)
room(sw_pictures PUBLIC sw_io sw_layout Qt6::Gui PRIVATE Qt6::Svg)
