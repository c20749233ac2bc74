draino_test(cli draino::cli draino::yaml)
