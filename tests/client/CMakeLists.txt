draino_test(client draino::kube draino::http draino::kubeconfig rapidjson)
target_compile_definitions(client_test PRIVATE DRAINO_FULL_OBJECTS="${CMAKE_CURRENT_SOURCE_DIR}/full_objects.yaml")
set_tests_properties(client PROPERTIES LABELS "cluster;threads")
target_include_directories(client_test PRIVATE "${PROJECT_SOURCE_DIR}/src/kube")
