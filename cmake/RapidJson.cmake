# Its templates are merged across modules at link time, so every user must compile them alike.
find_path(RAPIDJSON_INCLUDE_DIR rapidjson/document.h REQUIRED)
add_library(rapidjson INTERFACE)
target_include_directories(rapidjson SYSTEM INTERFACE "${RAPIDJSON_INCLUDE_DIR}")
# Its iterator class is ambiguous under C++20's comparison rules; plain pointers are not.
target_compile_definitions(rapidjson INTERFACE RAPIDJSON_NOMEMBERITERATORCLASS)
if(DRAINO_SANITIZE)
  # RapidJSON 1.1.0 adds an offset to a null pointer to see whether its empty stack must grow.
  target_compile_options(rapidjson INTERFACE -fno-sanitize=pointer-overflow)
endif()
