draino_module(drain PUBLIC draino::model draino::policy draino::capacity)
