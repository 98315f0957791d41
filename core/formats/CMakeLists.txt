find_onnx()
module(sw_formats PUBLIC sw_outline sw_rewrite PRIVATE ${onnx_messages})
optimize_lightly(sw_formats)

# Embedded while configuring, so that a tree that is only linted has it too.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS pytorch/helpers.py)
file(READ pytorch/helpers.py helpers)
file(CONFIGURE OUTPUT pytorch_helpers.inc CONTENT "R\"python(@helpers@)python\"" @ONLY)
target_include_directories(sw_formats PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

# Likewise generated while configuring.
find_program(FLATC flatc REQUIRED)
find_path(FLATBUFFERS_INCLUDE flatbuffers/flatbuffers.h REQUIRED)
set(schema ${CMAKE_CURRENT_SOURCE_DIR}/tflite/flatbuffer/tflite.fbs)
set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${schema})
execute_process(COMMAND ${FLATC} --cpp --gen-mutable -o ${generated}/new ${schema} COMMAND_ERROR_IS_FATAL ANY)
file(COPY_FILE ${generated}/new/tflite_generated.h ${generated}/tflite_generated.h ONLY_IF_DIFFERENT)
target_include_directories(sw_formats SYSTEM PRIVATE ${generated} ${FLATBUFFERS_INCLUDE})
