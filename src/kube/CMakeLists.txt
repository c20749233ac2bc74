find_path(RAPIDJSON_INCLUDE_DIR rapidjson/document.h REQUIRED)

draino_module(kube PUBLIC draino::model Threads::Threads)
target_include_directories(draino_kube SYSTEM PRIVATE "${RAPIDJSON_INCLUDE_DIR}")
if(DRAINO_SANITIZE)
  # RapidJSON 1.1.0 adds an offset to a null pointer to see whether its empty stack must grow.
  target_compile_options(draino_kube PRIVATE -fno-sanitize=pointer-overflow)
endif()
# Its iterator class is ambiguous under C++20's comparison rules; plain pointers are not.
target_compile_definitions(draino_kube PRIVATE RAPIDJSON_NOMEMBERITERATORCLASS)
