cmake_minimum_required(VERSION 3.25)
project(Shapewire VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# Without contraction, a * b + c rounds the same way on every processor.
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers -ffp-contract=off)
# GCC 12 reports overlaps that cannot happen inside std::string's own operations.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)

include(cmake/Modules.cmake)
find_package(fmt REQUIRED)

# In layer order: a module may include only the modules before it.
add_modules(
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
    app/pictures
    app/cli
    app/editor
)

add_subdirectory(installer)

include(CTest)
if(BUILD_TESTING)
    add_subdirectory(tests)
endif()
