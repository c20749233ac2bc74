find_package(ZLIB REQUIRED)
draino_test(kube draino::kube protozero ZLIB::ZLIB)
set_tests_properties(kube PROPERTIES LABELS threads)
