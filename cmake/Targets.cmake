add_compile_options(-Wall -Wextra -Wconversion -Wno-missing-field-initializers)
if(DRAINO_WERROR)
  add_compile_options(-Werror)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # When it optimizes, GCC 12 takes the members of nested aggregates for uninitialized. clang-tidy checks this instead.
  add_compile_options(-Wno-maybe-uninitialized)
endif()
if(DRAINO_SANITIZE STREQUAL "thread" AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # Boost.Asio uses a fence, which ThreadSanitizer warns that it cannot follow.
  add_compile_options(-Wno-tsan)
endif()
if(DRAINO_SANITIZE)
  add_compile_options(-fsanitize=${DRAINO_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${DRAINO_SANITIZE})
endif()

# With CMAKE_UNITY_BUILD, each target is one translation unit.
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

# draino_module(NAME [PUBLIC lib...] [PRIVATE lib...]): the library draino::NAME, from this directory's sources.
function(draino_module name)
  cmake_parse_arguments(ARG "" "" "PUBLIC;PRIVATE" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(draino_${name} STATIC ${sources})
  add_library(draino::${name} ALIAS draino_${name})
  target_include_directories(draino_${name} PUBLIC "${PROJECT_SOURCE_DIR}/include" PRIVATE .)
  target_link_libraries(draino_${name} PUBLIC ${ARG_PUBLIC} PRIVATE ${ARG_PRIVATE})
endfunction()

# draino_test(NAME lib...): the doctest program NAME_test, from this directory's sources.
function(draino_test name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${name}_test ${sources})
  target_link_libraries(${name}_test PRIVATE draino_test_main ${ARGN})
  add_test(NAME ${name} COMMAND ${name}_test)
endfunction()
