find_package(Qt6 REQUIRED COMPONENTS Gui Svg)
find_package(TIFF 4.5 REQUIRED)
module(sw_pictures PUBLIC sw_formats sw_layout Qt6::Gui PRIVATE Qt6::Svg TIFF::TIFF)
