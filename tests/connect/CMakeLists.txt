find_package(OpenSSL REQUIRED)

add_executable(connect_test connect_test.cpp)
target_link_libraries(connect_test PRIVATE draino_test_main draino::http OpenSSL::SSL)
add_test(NAME connect COMMAND "${PROJECT_SOURCE_DIR}/scripts/with-cluster" $<TARGET_FILE:connect_test>)
set_tests_properties(connect PROPERTIES LABELS cluster)
