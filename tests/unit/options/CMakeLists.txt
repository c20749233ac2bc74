draino_test(options draino::options)
