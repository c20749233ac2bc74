find_package(ZLIB REQUIRED)
draino_module(kube PUBLIC draino::model Threads::Threads PRIVATE rapidjson ZLIB::ZLIB)
target_compile_definitions(draino_kube PRIVATE ZLIB_CONST)
