draino_module(capacity PUBLIC draino::model)
