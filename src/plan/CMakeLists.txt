draino_module(plan PUBLIC draino::drain)
