draino_module(model PUBLIC lib::fmt PRIVATE utfcpp)
