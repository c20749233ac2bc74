draino_test(simulation draino::controller rapidjson)
