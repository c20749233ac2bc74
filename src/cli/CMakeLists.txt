find_package(yaml-cpp REQUIRED)

draino_module(cli PRIVATE draino::http draino::kube draino::options draino::plan draino::policy draino::status
                          draino::yaml rapidjson yaml-cpp)

add_executable(drainoctl main.cpp)
target_link_libraries(drainoctl PRIVATE draino::cli)

# kubectl runs `kubectl draino` as kubectl-draino.
set(plugin "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/kubectl-draino")
add_custom_command(TARGET drainoctl POST_BUILD COMMAND "${CMAKE_COMMAND}" -E create_symlink drainoctl "${plugin}")
install(TARGETS drainoctl)
install(FILES "${plugin}" TYPE BIN)
