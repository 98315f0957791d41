find_package(Qt6 REQUIRED COMPONENTS Widgets)

module(sw_editor PUBLIC sw_pictures sw_session sw_edit Qt6::Widgets)
target_compile_definitions(sw_editor PUBLIC QT_NO_KEYWORDS SHAPEWIRE_VERSION="${PROJECT_VERSION}")
optimize_lightly(sw_editor)

add_executable(shapewire-editor main.cpp)
target_link_libraries(shapewire-editor PRIVATE sw_editor)

# The lint tree is never built, so it must not list generated sources.
if(NOT SHAPEWIRE_LINT_TREE)
    set_target_properties(sw_editor PROPERTIES AUTOMOC ON)
    set(resources ${PROJECT_SOURCE_DIR}/resources)
    file(GLOB embedded CONFIGURE_DEPENDS ${resources}/icons/*.svg ${resources}/examples/*.json ${resources}/blocks/*.json)
    qt_add_resources(sw_editor embedded PREFIX / BASE ${resources} FILES ${embedded} ${resources}/editor.qss)
endif()
