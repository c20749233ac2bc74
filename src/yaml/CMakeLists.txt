find_package(yaml-cpp REQUIRED)
draino_module(yaml PUBLIC draino::model PRIVATE rapidjson utfcpp yaml-cpp)
