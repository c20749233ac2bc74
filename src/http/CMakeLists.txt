find_package(OpenSSL REQUIRED)
find_package(cpprestsdk REQUIRED)

draino_module(http PUBLIC draino::kubeconfig PRIVATE cpprestsdk::cpprest OpenSSL::SSL rapidjson Threads::Threads)
# The first keeps cpprestsdk's U() macro away from fmt.
target_compile_definitions(draino_http PRIVATE _TURN_OFF_PLATFORM_STRING DRAINO_VERSION="${PROJECT_VERSION}")
