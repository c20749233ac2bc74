draino_test(client draino::kube draino::http draino::kubeconfig)
set_tests_properties(client PROPERTIES LABELS "cluster;threads")
