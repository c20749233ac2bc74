find_package(rapidcheck REQUIRED)
draino_test(policy draino::policy rapidcheck)
