# Found by its header, which versions 3 and 4 both have: their CMake targets have different names.
find_path(UTFCPP_INCLUDE_DIR utf8.h PATH_SUFFIXES utf8cpp REQUIRED)
add_library(utfcpp INTERFACE)
target_include_directories(utfcpp SYSTEM INTERFACE "${UTFCPP_INCLUDE_DIR}")
