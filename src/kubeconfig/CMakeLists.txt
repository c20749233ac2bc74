find_package(yaml-cpp REQUIRED)

draino_module(kubeconfig PUBLIC draino::model PRIVATE draino::yaml yaml-cpp)
