draino_module(model PUBLIC fmt::fmt PRIVATE utfcpp)
