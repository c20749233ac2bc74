draino_test(status draino::status)
