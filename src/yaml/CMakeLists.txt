draino_module(yaml PUBLIC draino::model PRIVATE rapidjson utfcpp lib::yaml)
