pkg_check_modules(RE2 REQUIRED IMPORTED_TARGET re2)
find_library(CCTZ_LIBRARY cctz REQUIRED)
draino_module(policy PUBLIC draino::model draino::yaml PRIVATE PkgConfig::RE2 "${CCTZ_LIBRARY}")
