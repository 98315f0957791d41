# Both packages hold the component `common`. The .deb adds `programs`, and the tarball `bundle`.
include(GNUInstallDirs)
set(data ${CMAKE_INSTALL_DATADIR})
set(docs ${data}/doc/shapewire)
set(resources ${PROJECT_SOURCE_DIR}/resources)

foreach(program shapewire shapewire-editor)
    add_custom_command(OUTPUT ${program}.1.gz
        COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/man/make.sh $<TARGET_FILE:shapewire> ${CMAKE_CURRENT_SOURCE_DIR}/man/${program}.1 ${program}.1.gz
        DEPENDS shapewire man/make.sh man/${program}.1
        VERBATIM)
    install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${program}.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 COMPONENT common)
    install(FILES completion.bash DESTINATION ${data}/bash-completion/completions RENAME ${program} COMPONENT common)
    install(TARGETS ${program} COMPONENT programs)
    install(TARGETS ${program} DESTINATION libexec COMPONENT bundle EXCLUDE_FROM_ALL)
    install(PROGRAMS tarball/launcher.sh DESTINATION bin RENAME ${program} COMPONENT bundle EXCLUDE_FROM_ALL)
endforeach()
add_custom_target(installables DEPENDS shapewire shapewire-editor shapewire.1.gz shapewire-editor.1.gz)

install(FILES desktop/shapewire-editor.desktop DESTINATION ${data}/applications COMPONENT common)
install(FILES desktop/local.shapewire.editor.metainfo.xml DESTINATION ${data}/metainfo COMPONENT common)
install(FILES desktop/shapewire.xml DESTINATION ${data}/mime/packages COMPONENT common)
install(FILES ${resources}/icons/shapewire.svg DESTINATION ${data}/icons/hicolor/scalable/apps COMPONENT common)
install(DIRECTORY ${resources}/examples ${resources}/blocks DESTINATION ${data}/shapewire COMPONENT common)
install(FILES ${resources}/graph.schema.json DESTINATION ${data}/shapewire COMPONENT common)
# Laid out as in the checkout, so that the manual's links hold.
install(FILES ${PROJECT_SOURCE_DIR}/README.md DESTINATION ${docs} COMPONENT common)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs DESTINATION ${docs} COMPONENT common)
install(FILES ${resources}/graph.schema.json DESTINATION ${docs}/resources COMPONENT common)

find_package(Qt6 REQUIRED COMPONENTS Core)
install(FILES tarball/qt.conf DESTINATION libexec COMPONENT bundle EXCLUDE_FROM_ALL)
install(FILES tarball/fonts.conf DESTINATION ${data}/shapewire COMPONENT bundle EXCLUDE_FROM_ALL)
install(CODE "set(qt_plugins [[${QT6_INSTALL_PREFIX}/${QT6_INSTALL_PLUGINS}]])" COMPONENT bundle EXCLUDE_FROM_ALL)
install(SCRIPT tarball/bundle.cmake COMPONENT bundle EXCLUDE_FROM_ALL)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_CURRENT_SOURCE_DIR}/packages.cmake)
set(CPACK_PACKAGE_NAME shapewire)
set(CPACK_PACKAGE_FILE_NAME shapewire-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "node editor for tensor graphs")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
