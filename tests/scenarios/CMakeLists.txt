draino_test(scenarios draino::drain draino::kube draino::plan draino::options)
