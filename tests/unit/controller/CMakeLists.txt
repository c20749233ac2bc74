draino_test(controller draino::model)
target_include_directories(controller_test PRIVATE "${PROJECT_SOURCE_DIR}/src/controller")
