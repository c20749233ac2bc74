draino_test(drain draino::drain)
