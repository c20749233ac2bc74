draino_test(released draino::cli draino::kube draino::drain draino::options draino::status draino::yaml)
