find_package(Qt6 REQUIRED COMPONENTS Test)
add_executable(editor_bench editor_bench.cpp)
set_target_properties(editor_bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
target_link_libraries(editor_bench PRIVATE sw_editor Qt6::Test)
