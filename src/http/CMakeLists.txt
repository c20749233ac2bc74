find_package(Boost 1.74 CONFIG REQUIRED)

draino_module(http PUBLIC draino::kubeconfig PRIVATE Boost::headers lib::ssl rapidjson Threads::Threads)
target_compile_definitions(draino_http PRIVATE DRAINO_VERSION="${PROJECT_VERSION}")
