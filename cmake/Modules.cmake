# A module is a folder that builds into one static library named after it: core/tensor is sw_tensor.

function(add_modules)
    set(SHAPEWIRE_MODULES ${ARGN} PARENT_SCOPE)
    foreach(module IN LISTS ARGN)
        if(EXISTS ${PROJECT_SOURCE_DIR}/${module}/CMakeLists.txt)
            add_subdirectory(${module})
        endif()
    endforeach()
endfunction()

# module(NAME [PUBLIC libraries...] [PRIVATE libraries...]): every source below this folder but main.cpp.
function(module name)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp *.h)
    list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
    add_library(${name} STATIC ${sources})
    set_target_properties(${name} PROPERTIES LINKER_LANGUAGE CXX)
    target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR})
    target_link_libraries(${name} ${ARGN})
endfunction()
