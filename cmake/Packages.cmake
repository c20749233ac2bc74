# `cpack` makes a .deb and a tarball of what `cmake --install` installs.
install(DIRECTORY configs DESTINATION "${CMAKE_INSTALL_DATADIR}/draino")

# Installs what `drainoctl completion SHELL` prints as PATH, under the data directory.
function(draino_install_completion shell path)
  set(script "${PROJECT_BINARY_DIR}/completion.${shell}")
  install(CODE "execute_process(COMMAND [[$<TARGET_FILE:drainoctl>]] completion ${shell}
                                OUTPUT_FILE [[${script}]] COMMAND_ERROR_IS_FATAL ANY)")
  cmake_path(GET path PARENT_PATH directory)
  cmake_path(GET path FILENAME name)
  install(FILES "${script}" DESTINATION "${CMAKE_INSTALL_DATADIR}/${directory}" RENAME "${name}")
endfunction()

if(NOT CMAKE_CROSSCOMPILING)
  draino_install_completion(bash bash-completion/completions/drainoctl)
  draino_install_completion(zsh zsh/vendor-completions/_drainoctl)
  draino_install_completion(fish fish/vendor_completions.d/drainoctl.fish)
endif()

set(DRAINO_PACKAGE_CONTACT "The draino developers" CACHE STRING "The .deb's Maintainer field")

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_CONTACT "${DRAINO_PACKAGE_CONTACT}")
set(CPACK_PACKAGE_FILE_NAME "draino-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR}")
set(CPACK_STRIP_FILES ON)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "draino cordons and drains unhealthy nodes by each tenant's own policy.
drainoctl, also installed as a kubectl plugin, checks and explains policies.
draino-agent reboots a node that has been drained for it.")
# dpkg-shlibdeps finds the libraries, but not the data that is read at run time.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS tzdata)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS ca-certificates)

include(CPack)
