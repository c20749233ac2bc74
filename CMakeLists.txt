cmake_minimum_required(VERSION 3.22)

# The chart cannot read its version from anywhere else, so it has the only one.
file(STRINGS helm/draino/Chart.yaml version REGEX "^version:")
string(REGEX MATCH "[0-9]+[.][0-9]+[.][0-9]+$" version "${version}")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS helm/draino/Chart.yaml)
project(draino VERSION ${version} DESCRIPTION "Multi-tenant Kubernetes node drainer" LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

option(BUILD_TESTING "Build the tests" ON)
option(DRAINO_WERROR "Treat compiler warnings as errors" OFF)
string(COMPARE EQUAL "${CMAKE_BUILD_TYPE}" Release is_release)
option(DRAINO_STATIC "Link drainoctl with no shared library but the C library" ${is_release})
set(DRAINO_SANITIZE "" CACHE STRING "Value for -fsanitize=, such as address,undefined or thread")

include(GNUInstallDirs)
include(cmake/Targets.cmake)
include(cmake/Embed.cmake)

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
include(cmake/Libraries.cmake)
include(cmake/Protozero.cmake)
include(cmake/RapidJson.cmake)
include(cmake/UtfCpp.cmake)

file(GLOB modules CONFIGURE_DEPENDS src/*/CMakeLists.txt)
foreach(module IN LISTS modules)
  cmake_path(GET module PARENT_PATH directory)
  add_subdirectory("${directory}")
endforeach()

if(DRAINO_STATIC)
  set_target_properties(drainoctl PROPERTIES DRAINO_STATIC ON)
  target_link_options(drainoctl PRIVATE -static-libstdc++ -static-libgcc -Wl,--gc-sections)
endif()

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()

include(cmake/Packages.cmake)
