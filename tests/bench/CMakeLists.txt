add_executable(placement_bench EXCLUDE_FROM_ALL placement.cpp)
target_link_libraries(placement_bench PRIVATE draino::capacity)
