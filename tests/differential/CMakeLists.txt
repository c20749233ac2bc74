find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)

add_executable(capacity_probe probe.cpp)
target_link_libraries(capacity_probe PRIVATE draino::capacity draino::kube)

add_test(NAME differential COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/compare.py" --pods 50 --drains 3)
set_tests_properties(differential PROPERTIES LABELS cluster ENVIRONMENT
                     "PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/support;DRAINO_BIN_DIR=${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
