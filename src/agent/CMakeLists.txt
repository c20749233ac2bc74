add_executable(draino-agent agent.cpp machine.cpp main.cpp settings.cpp)
target_link_libraries(draino-agent PRIVATE draino::http draino::kube draino::options rapidjson)
target_compile_definitions(draino-agent PRIVATE DRAINO_VERSION="${PROJECT_VERSION}")
install(TARGETS draino-agent)
