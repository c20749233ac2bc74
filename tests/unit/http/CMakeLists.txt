find_package(OpenSSL REQUIRED)

draino_test(http draino::http OpenSSL::SSL)
set_tests_properties(http PROPERTIES LABELS threads)
add_test(NAME http_quiet_watch COMMAND http_test --no-skip "--test-case=a quiet watch*")
