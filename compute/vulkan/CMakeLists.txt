find_package(Threads REQUIRED)
find_package(SPIRV-Tools-opt CONFIG REQUIRED)
find_package(SPIRV-Tools-link CONFIG REQUIRED)
find_package(glslang CONFIG REQUIRED)
# Headers only: the loader is opened at run time.
find_path(VULKAN_INCLUDE_DIR vulkan/vulkan_core.h REQUIRED)

module(sw_vulkan
    PUBLIC sw_plan
    PRIVATE sw_formats glslang::SPIRV glslang::glslang glslang::glslang-default-resource-limits Threads::Threads ${CMAKE_DL_LIBS})
target_include_directories(sw_vulkan SYSTEM PUBLIC ${VULKAN_INCLUDE_DIR})
target_compile_definitions(sw_vulkan PUBLIC VK_NO_PROTOTYPES PRIVATE SHAPEWIRE_VERSION="${PROJECT_VERSION}")

# Embedded while configuring, so that a tree that is only linted has them too.
file(GLOB shaders CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/shaders/*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${shaders})
set(entries "")
foreach(shader IN LISTS shaders)
    cmake_path(GET shader FILENAME name)
    file(READ ${shader} text)
    string(APPEND entries "{\"${name}\", R\"glsl(${text})glsl\"},\n")
endforeach()
file(CONFIGURE OUTPUT shader_files.inc CONTENT "@entries@" @ONLY)
target_include_directories(sw_vulkan PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

# glslang is built without the type information that this check needs.
set_source_files_properties(glsl/compiler.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=vptr)
