# The libraries that drainoctl shares with the other programs. A program with the property DRAINO_STATIC links their
# archives. The choice is each program's, because the service's other libraries bring the shared OpenSSL with them.
find_package(absl CONFIG REQUIRED)
find_package(fmt REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(yaml-cpp REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(RE2 REQUIRED IMPORTED_TARGET re2)
pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET libutf8proc)

# draino_library(NAME SHARED_TARGET ARCHIVE...): the target lib::NAME.
function(draino_library name shared)
  set(static "$<BOOL:$<TARGET_PROPERTY:DRAINO_STATIC>>")
  add_library(lib::${name} INTERFACE IMPORTED)
  target_link_libraries(lib::${name} INTERFACE "$<$<NOT:${static}>:${shared}>")
  if(DRAINO_STATIC)
    foreach(archive IN LISTS ARGN)
      find_library(${archive}_ARCHIVE lib${archive}.a)
      if(NOT ${archive}_ARCHIVE)
        message(FATAL_ERROR "lib${archive}.a is missing. Run scripts/install-packages, or set -DDRAINO_STATIC=OFF")
      endif()
      target_link_libraries(lib::${name} INTERFACE "$<${static}:${${archive}_ARCHIVE}>")
    endforeach()
  endif()
endfunction()

draino_library(crypto OpenSSL::Crypto crypto)
draino_library(re2 PkgConfig::RE2 re2)
draino_library(ssl OpenSSL::SSL ssl crypto)
draino_library(time absl::time absl_time absl_civil_time absl_time_zone absl_strings absl_strings_internal absl_int128
               absl_base absl_throw_delegate absl_raw_logging_internal absl_log_severity absl_spinlock_wait)
draino_library(utf8proc PkgConfig::utf8proc utf8proc)
draino_library(yaml yaml-cpp yaml-cpp)
draino_library(zlib ZLIB::ZLIB z)

# Debian has no archive of fmt.
add_library(lib::fmt INTERFACE IMPORTED)
target_link_libraries(lib::fmt INTERFACE "$<IF:$<BOOL:${DRAINO_STATIC}>,fmt::fmt-header-only,fmt::fmt>")
