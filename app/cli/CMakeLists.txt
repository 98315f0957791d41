find_package(CLI11 REQUIRED)
module(sw_cli PUBLIC sw_pictures sw_session sw_edit sw_cpu sw_vulkan)
embed_files(sw_cli workload_files.inc ${PROJECT_SOURCE_DIR}/resources/workloads/*.json)

add_executable(shapewire main.cpp)
target_link_libraries(shapewire PRIVATE sw_cli CLI11::CLI11)
target_compile_definitions(shapewire PRIVATE SHAPEWIRE_VERSION="${PROJECT_VERSION}")
target_compile_options(shapewire PRIVATE -O0)
optimize_lightly(sw_cli)
