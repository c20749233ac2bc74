draino_module(kubeconfig PUBLIC draino::model PRIVATE draino::yaml lib::yaml)
