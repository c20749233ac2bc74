draino_test(simulation draino::cli draino::controller rapidjson)
