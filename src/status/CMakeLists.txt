draino_module(status PUBLIC draino::drain draino::kube draino::plan PRIVATE rapidjson)
