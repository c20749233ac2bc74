draino_test(kube draino::kube)
set_tests_properties(kube PROPERTIES LABELS threads)
