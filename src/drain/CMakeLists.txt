draino_module(drain PUBLIC draino::model draino::policy draino::capacity)
target_include_directories(draino_drain PRIVATE .)
