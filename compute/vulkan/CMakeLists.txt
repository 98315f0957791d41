find_package(Threads REQUIRED)
find_package(SPIRV-Tools-opt CONFIG REQUIRED)
find_package(SPIRV-Tools-link CONFIG REQUIRED)
find_package(glslang CONFIG REQUIRED)
# Headers only: the loader is opened at run time.
find_path(VULKAN_INCLUDE_DIR vulkan/vulkan_core.h REQUIRED)

module(sw_vulkan
    PUBLIC sw_plan
    PRIVATE sw_formats glslang::SPIRV glslang::glslang glslang::glslang-default-resource-limits Threads::Threads)
target_include_directories(sw_vulkan SYSTEM PUBLIC ${VULKAN_INCLUDE_DIR})
target_compile_definitions(sw_vulkan PUBLIC VK_NO_PROTOTYPES PRIVATE SHAPEWIRE_VERSION="${PROJECT_VERSION}")

embed_files(sw_vulkan shader_files.inc ${PROJECT_SOURCE_DIR}/shaders/*)

# glslang is built without the type information that this check needs.
set_source_files_properties(glsl/compiler.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=vptr)
optimize_lightly(sw_vulkan)
