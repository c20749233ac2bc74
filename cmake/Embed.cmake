# draino_embed(HEADER NAME DIRECTORY FILE...): writes a header whose array NAME holds each file's name, relative to
# DIRECTORY, and its bytes. CMake runs again when one changes, so the header exists before any build, as
# clang-tidy needs.
function(draino_embed header name directory)
  set(entries "")
  foreach(file IN LISTS ARGN)
    set(path "${directory}/${file}")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${path}")
    file(READ "${path}" hex HEX)
    string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${hex}")
    file(SIZE "${path}" size)
    string(APPEND entries "    {\"${file}\", {\"${escaped}\", ${size}}},\n")
  endforeach()
  file(CONFIGURE OUTPUT "${header}" @ONLY CONTENT "#pragma once
#include <array>
#include <string_view>
#include <utility>
inline constexpr auto ${name} = std::to_array<std::pair<std::string_view, std::string_view>>({
${entries}});
")
endfunction()
