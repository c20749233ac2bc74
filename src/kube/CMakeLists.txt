find_package(OpenSSL REQUIRED)
find_package(ZLIB REQUIRED)
draino_module(kube PUBLIC draino::model Threads::Threads PRIVATE protozero rapidjson utfcpp OpenSSL::Crypto ZLIB::ZLIB)
target_compile_definitions(draino_kube PRIVATE ZLIB_CONST)
