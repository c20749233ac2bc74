add_executable(placement_bench EXCLUDE_FROM_ALL placement.cpp)
target_link_libraries(placement_bench PRIVATE draino::capacity)

add_executable(roll_bench EXCLUDE_FROM_ALL roll.cpp ../scenarios/stage.cpp ../scenarios/stage_pod_patches.cpp
                                           ../scenarios/stage_repairs.cpp)
target_link_libraries(roll_bench PRIVATE draino::drain draino::options)

add_executable(forecast_bench EXCLUDE_FROM_ALL forecast.cpp)
target_link_libraries(forecast_bench PRIVATE draino::plan draino::options)
