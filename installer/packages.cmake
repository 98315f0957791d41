# CPack reads this once for each kind of package.
if(CPACK_GENERATOR STREQUAL "DEB")
    set(own_component programs)
else()
    set(own_component bundle)
endif()
list(GET CPACK_INSTALL_CMAKE_PROJECTS 0 build)
set(CPACK_INSTALL_CMAKE_PROJECTS ${build} Shapewire common / ${build} Shapewire ${own_component} /)
# Whatever the builder's umask.
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
# The format demands a maintainer, and the project names none.
set(CPACK_DEBIAN_PACKAGE_MAINTAINER Shapewire)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "Wire operators, watch shapes and values follow each edit, and read exactly why
a graph is wrong. Graphs run on Vulkan or the CPU, in the editor or headless
from JSON, and travel to and from other tools as ONNX or TFLite.")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# What dpkg-shlibdeps cannot see. The X11, offscreen, JPEG and SVG plug-ins come with the libraries that it does see.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "qt6-image-formats-plugins, fonts-inter, fonts-dejavu-core, hicolor-icon-theme")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libvulkan1, qt6-wayland")
