draino_test(probes draino::service)
target_include_directories(probes_test PRIVATE "${PROJECT_SOURCE_DIR}/src/service")
set_tests_properties(probes PROPERTIES LABELS threads)
