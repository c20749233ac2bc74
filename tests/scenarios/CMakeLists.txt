draino_test(scenarios draino::drain draino::options)
