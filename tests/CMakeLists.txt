find_package(GTest REQUIRED)

file(GLOB support CONFIGURE_DEPENDS support/*.cpp support/*.h)
add_library(sw_test_support STATIC ${support})
target_link_libraries(sw_test_support PUBLIC sw_outline sw_formats sw_plan sw_reference GTest::gmock)
target_compile_definitions(sw_test_support PUBLIC SHAPEWIRE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_compile_options(sw_test_support PUBLIC -O0)
# As an object of every program, since libraries that are linked later need it.
add_library(sw_fmt_for_clang OBJECT fmt_for_clang.cpp)
target_link_libraries(sw_fmt_for_clang PRIVATE fmt::fmt)
target_link_libraries(sw_test_support INTERFACE $<TARGET_OBJECTS:sw_fmt_for_clang>)
add_dependencies(sw_test_support sw_fmt_for_clang)

# suite(NAME libraries...): the sources in this folder and below, as the program and the test NAME.
function(suite name)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp *.h)
    add_executable(${name} ${sources})
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
    target_link_libraries(${name} PRIVATE sw_test_support ${ARGN})
    add_test(NAME ${name} COMMAND ${name} --gtest_brief=1)
    set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT SHAPEWIRE_VULKAN_VALIDATE=1 XDG_CACHE_HOME=${PROJECT_BINARY_DIR}/tests/cache)
endfunction()

# What a driver keeps for good looks leaked once it is unloaded. The validation layers report our own Vulkan objects.
function(loads_vulkan_driver name)
    set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT ASAN_OPTIONS=detect_leaks=0)
endfunction()

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt */*/CMakeLists.txt)
if(NOT SHAPEWIRE_PROGRAMS)
    list(FILTER suites EXCLUDE REGEX "/tests/(app|bench)/")
endif()
foreach(file IN LISTS suites)
    cmake_path(GET file PARENT_PATH folder)
    add_subdirectory(${folder})
endforeach()

add_test(NAME layers COMMAND ${CMAKE_COMMAND} "-DMODULES=${SHAPEWIRE_MODULES}" -P ${CMAKE_CURRENT_SOURCE_DIR}/layers.cmake
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
