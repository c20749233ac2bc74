draino_module(kube PUBLIC draino::model Threads::Threads PRIVATE protozero rapidjson utfcpp lib::crypto lib::zlib)
target_compile_definitions(draino_kube PRIVATE ZLIB_CONST)
