# A module is a folder that builds into one static library named after it: core/tensor is sw_tensor.

function(add_modules)
    set(SHAPEWIRE_MODULES ${SHAPEWIRE_MODULES} ${ARGN} PARENT_SCOPE)
    foreach(module IN LISTS ARGN)
        add_subdirectory(${module})
    endforeach()
endfunction()

# module(NAME [PUBLIC libraries...] [PRIVATE libraries...]): every source below this folder but main.cpp.
function(module name)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp *.h)
    list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
    add_library(${name} STATIC ${sources})
    set_target_properties(${name} PROPERTIES LINKER_LANGUAGE CXX)
    target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR})
    target_link_libraries(${name} ${ARGN})
endfunction()

# optimize_lightly(TARGET): for code that no tensor's elements pass through, where more would only cost time to build.
function(optimize_lightly target)
    target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O1>)
endfunction()

# find_onnx(): sets `onnx_messages` to the library of ONNX's protobuf classes, whose name has changed over its versions.
macro(find_onnx)
    find_package(Protobuf CONFIG QUIET)
    if(NOT Protobuf_FOUND)
        find_package(Protobuf REQUIRED)
    endif()
    find_package(ONNX REQUIRED)
    set(onnx_messages $<IF:$<TARGET_EXISTS:ONNX::onnx_proto>,ONNX::onnx_proto,onnx_proto> protobuf::libprotobuf)
endmacro()

# embed_files(TARGET OUTPUT PATTERN): OUTPUT, for TARGET to include, has {"name", "text"}, for each file that matches.
# It is written while configuring, so that a tree that is only linted has it too.
function(embed_files target output pattern)
    file(GLOB paths CONFIGURE_DEPENDS ${pattern})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${paths})
    set(entries "")
    foreach(path IN LISTS paths)
        cmake_path(GET path FILENAME name)
        file(READ ${path} text)
        string(APPEND entries "{\"${name}\", R\"embedded(${text})embedded\"},\n")
    endforeach()
    file(CONFIGURE OUTPUT ${output} CONTENT "@entries@" @ONLY)
    target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
endfunction()
