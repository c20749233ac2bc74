find_package(Boost 1.74 CONFIG REQUIRED)
find_package(spdlog REQUIRED)
pkg_check_modules(httplib REQUIRED IMPORTED_TARGET cpp-httplib)
pkg_check_modules(prometheus REQUIRED IMPORTED_TARGET prometheus-cpp-core)

draino_module(service PUBLIC draino::controller draino::http PRIVATE Boost::headers spdlog::spdlog PkgConfig::httplib
                      PkgConfig::prometheus)
target_compile_definitions(draino_service PRIVATE DRAINO_VERSION="${PROJECT_VERSION}")

add_executable(draino main.cpp)
target_link_libraries(draino PRIVATE draino::service)
install(TARGETS draino)
