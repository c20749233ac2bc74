find_package(CLI11 REQUIRED)
draino_module(options PUBLIC draino::policy PRIVATE CLI11::CLI11)
target_compile_definitions(draino_options PRIVATE DRAINO_VERSION="${PROJECT_VERSION}")
