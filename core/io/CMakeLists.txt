find_package(nlohmann_json REQUIRED)
# By pkg-config, because libzip's own CMake file demands its command-line tools too.
find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBZIP REQUIRED IMPORTED_TARGET libzip)
pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)
module(sw_io PUBLIC sw_infer PRIVATE nlohmann_json::nlohmann_json PkgConfig::LIBZIP PkgConfig::XXHASH)
