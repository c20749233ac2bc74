# `cpack` makes a .deb and a tarball of what `cmake --install` installs.
install(DIRECTORY configs DESTINATION "${CMAKE_INSTALL_DATADIR}/draino")

set(DRAINO_PACKAGE_CONTACT "The draino developers" CACHE STRING "The .deb's Maintainer field")

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_CONTACT "${DRAINO_PACKAGE_CONTACT}")
set(CPACK_PACKAGE_FILE_NAME "draino-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR}")
set(CPACK_STRIP_FILES ON)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "draino cordons and drains unhealthy nodes by each tenant's own policy.
drainoctl, also installed as a kubectl plugin, checks and explains policies.")
# dpkg-shlibdeps finds the libraries, but not the data that is read at run time.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS tzdata)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS ca-certificates)

include(CPack)
