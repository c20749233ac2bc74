draino_module(controller PUBLIC draino::drain draino::kube draino::options draino::status)
