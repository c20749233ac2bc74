find_package(doctest REQUIRED)

add_library(draino_test_main STATIC unit/main.cpp)
target_link_libraries(draino_test_main PUBLIC doctest::doctest)
target_include_directories(draino_test_main PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
target_compile_definitions(draino_test_main PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS
                                                   DRAINO_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt unit/*/CMakeLists.txt)
foreach(suite IN LISTS suites)
  cmake_path(GET suite PARENT_PATH directory)
  add_subdirectory("${directory}")
endforeach()
