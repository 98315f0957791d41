cmake_minimum_required(VERSION 3.25)
project(Shapewire VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

option(SHAPEWIRE_PROGRAMS "Build the command line and the editor, which need Qt" ON)
# Most of a small file's time goes to its headers, so sources are compiled in batches.
option(CMAKE_UNITY_BUILD "" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 20 CACHE STRING "Sources in a batch")

# Without contraction, a * b + c rounds the same way on every processor.
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers -ffp-contract=off)
# GCC 12 reports overlaps that cannot happen inside std::string's own operations.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)
# It also takes each source of a batch for a header.
add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)
# Since version 12, <fmt/core.h> has fmt::format only on request.
add_compile_definitions(FMT_DEPRECATED_HEAVY_CORE)

include(cmake/Modules.cmake)
find_package(fmt REQUIRED)

# In layer order: a module may include only the modules before it.
add_modules(
    core/system
    core/tensor
    core/graph
    core/primitives
    core/ops
    core/infer
    core/io
    core/rewrite
    core/outline
    core/formats
    core/layout
    compute/plan
    compute/reference
    compute/cpu
    compute/vulkan
    compute/session
    compute/edit
)
if(SHAPEWIRE_PROGRAMS)
    add_modules(app/pictures app/cli app/editor)
    add_subdirectory(installer)
endif()

include(CTest)
if(BUILD_TESTING)
    add_subdirectory(tests)
endif()
