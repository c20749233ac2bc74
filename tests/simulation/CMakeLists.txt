draino_test(simulation draino::controller)
target_include_directories(simulation_test SYSTEM PRIVATE "${RAPIDJSON_INCLUDE_DIR}")
target_compile_definitions(simulation_test PRIVATE RAPIDJSON_NOMEMBERITERATORCLASS)
if(DRAINO_SANITIZE)
  # For RapidJSON, as in src/kube.
  target_compile_options(simulation_test PRIVATE -fno-sanitize=pointer-overflow)
endif()
