draino_module(cli PRIVATE draino::http draino::kube draino::options draino::plan draino::policy draino::status
                          draino::yaml rapidjson lib::crypto lib::utf8proc lib::yaml)

set(folder "${CMAKE_CURRENT_SOURCE_DIR}/commands/dashboard/page")
file(GLOB_RECURSE page CONFIGURE_DEPENDS RELATIVE "${folder}" ${folder}/*.css ${folder}/*.html ${folder}/*.js
     ${folder}/*.svg)
draino_embed("${CMAKE_CURRENT_BINARY_DIR}/embedded/dashboard_files.hpp" kPageFiles "${folder}" ${page})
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
