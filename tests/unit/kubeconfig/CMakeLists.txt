draino_test(kubeconfig draino::kubeconfig)
