find_package(Qt6 REQUIRED COMPONENTS Gui Svg)
module(sw_pictures PUBLIC sw_formats sw_layout Qt6::Gui PRIVATE Qt6::Svg)
