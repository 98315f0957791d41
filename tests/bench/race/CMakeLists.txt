find_package(OpenMP REQUIRED COMPONENTS CXX)
add_executable(copy_bench copy_bench.cpp)
set_target_properties(copy_bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
target_link_libraries(copy_bench PRIVATE sw_cpu OpenMP::OpenMP_CXX)
