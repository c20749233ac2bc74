find_package(OpenSSL REQUIRED)
find_package(yaml-cpp REQUIRED)
pkg_check_modules(httplib REQUIRED IMPORTED_TARGET cpp-httplib)
pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET libutf8proc)

draino_module(cli PRIVATE draino::http draino::kube draino::options draino::plan draino::policy draino::status
                          draino::yaml rapidjson yaml-cpp OpenSSL::Crypto PkgConfig::httplib PkgConfig::utf8proc)

set(folder commands/dashboard/page)
file(GLOB page CONFIGURE_DEPENDS ${folder}/*.css ${folder}/*.html ${folder}/*.js ${folder}/*.svg)
draino_embed("${CMAKE_CURRENT_BINARY_DIR}/embedded/dashboard_files.hpp" kPageFiles ${page})
target_include_directories(draino_cli SYSTEM PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/embedded")

add_executable(drainoctl main.cpp)
target_link_libraries(drainoctl PRIVATE draino::cli)

install(TARGETS drainoctl)

# kubectl runs the first for `kubectl draino`, and the second to complete that.
foreach(name kubectl-draino kubectl_complete-draino)
  set(link "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${name}")
  add_custom_command(TARGET drainoctl POST_BUILD COMMAND "${CMAKE_COMMAND}" -E create_symlink drainoctl "${link}")
  install(FILES "${link}" TYPE BIN)
endforeach()
