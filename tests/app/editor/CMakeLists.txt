find_package(Qt6 REQUIRED COMPONENTS Test)
suite(editor_tests sw_editor sw_vulkan Qt6::Test)
target_compile_definitions(editor_tests PRIVATE SHAPEWIRE_EDITOR="$<TARGET_FILE:shapewire-editor>")
add_dependencies(editor_tests shapewire-editor)
