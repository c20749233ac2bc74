draino_module(policy PUBLIC draino::model draino::yaml PRIVATE lib::re2 lib::time)

# For a machine that has no time zones of its own.
find_path(ZONEINFO_DIR Europe/Berlin PATHS /usr/share/zoneinfo REQUIRED)
file(GLOB_RECURSE zones RELATIVE "${ZONEINFO_DIR}" "${ZONEINFO_DIR}/*")
list(FILTER zones INCLUDE REGEX "^[A-Z][^.]*$")
draino_embed("${CMAKE_CURRENT_BINARY_DIR}/embedded/built_in_zones.hpp" kBuiltInZones "${ZONEINFO_DIR}" ${zones})
target_include_directories(draino_policy SYSTEM PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/embedded")
