draino_module(kube PUBLIC draino::model Threads::Threads PRIVATE rapidjson)
