find_package(Protobuf REQUIRED)
find_package(ONNX REQUIRED)
module(sw_formats PUBLIC sw_outline sw_rewrite PRIVATE onnx_proto)

# Embedded while configuring, so that a tree that is only linted has it too.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS pytorch/helpers.py)
file(READ pytorch/helpers.py helpers)
file(CONFIGURE OUTPUT pytorch_helpers.inc CONTENT "R\"python(@helpers@)python\"" @ONLY)
target_include_directories(sw_formats PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
