# Run while installing: adds the Qt plug-ins, libraries and fonts that the programs in libexec/ load.
cmake_policy(VERSION 3.25)
set(prefix "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}")
file(GLOB programs "${prefix}/libexec/shapewire*")

file(GLOB plugins ${qt_plugins}/imageformats/*.so ${qt_plugins}/platforminputcontexts/*.so)
list(APPEND plugins
    ${qt_plugins}/platforms/libqxcb.so ${qt_plugins}/platforms/libqoffscreen.so ${qt_plugins}/iconengines/libqsvgicon.so)
foreach(plugin IN LISTS plugins)
    cmake_path(GET plugin PARENT_PATH folder)
    cmake_path(GET folder FILENAME kind)
    file(INSTALL ${plugin} DESTINATION "${CMAKE_INSTALL_PREFIX}/lib/plugins/${kind}")
endforeach()

# The C and C++ runtimes stay the system's, because its Vulkan driver may need newer ones.
file(GET_RUNTIME_DEPENDENCIES EXECUTABLES ${programs} MODULES ${plugins} RESOLVED_DEPENDENCIES_VAR libraries
    PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread|resolv|gcc_s|stdc\\+\\+)\\.so")
foreach(library IN LISTS libraries)
    cmake_path(GET library FILENAME name)
    file(COPY_FILE ${library} "${prefix}/lib/${name}")
endforeach()
# Unlike a RUNPATH, a program's RPATH also serves its libraries and plug-ins, so they are copied unchanged.
execute_process(COMMAND patchelf --force-rpath --set-rpath "$ORIGIN/../lib" ${programs} COMMAND_ERROR_IS_FATAL ANY)

set(fonts
    /usr/share/fonts/opentype/inter/Inter-Regular.otf
    /usr/share/fonts/opentype/inter/Inter-SemiBold.otf
    /usr/share/fonts/opentype/inter/Inter-Bold.otf
    /usr/share/fonts/truetype/dejavu/DejaVuSans.ttf
    /usr/share/fonts/truetype/dejavu/DejaVuSansMono.ttf)
file(INSTALL ${fonts} DESTINATION "${CMAKE_INSTALL_PREFIX}/share/shapewire/fonts")

# Each copied file's terms go with it. dpkg knows some libraries under /lib and others under /usr/lib.
set(patterns ${libraries} ${plugins} ${fonts})
list(TRANSFORM patterns REPLACE "^(/usr)?/" "*/")
execute_process(COMMAND dpkg-query --search ${patterns} OUTPUT_VARIABLE owners COMMAND_ERROR_IS_FATAL ANY)
string(REGEX REPLACE ":[^\n]*\n" ";" owners "${owners}")
list(REMOVE_DUPLICATES owners)
file(MAKE_DIRECTORY "${prefix}/share/doc/shapewire/third-party")
foreach(owner ${owners})
    file(COPY_FILE /usr/share/doc/${owner}/copyright "${prefix}/share/doc/shapewire/third-party/${owner}")
endforeach()
