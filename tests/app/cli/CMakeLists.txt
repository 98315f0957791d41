find_package(Qt6 REQUIRED COMPONENTS Gui)
suite(cli_tests Qt6::Gui GTest::gtest_main)
add_dependencies(cli_tests shapewire shapewire-editor)
target_compile_definitions(cli_tests PRIVATE SHAPEWIRE_PROGRAM="$<TARGET_FILE:shapewire>")
