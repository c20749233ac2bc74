draino_test(capacity draino::capacity draino::kube)
