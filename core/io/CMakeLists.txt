find_package(nlohmann_json REQUIRED)
find_package(Protobuf REQUIRED)
find_package(ONNX REQUIRED)
room(sw_io PUBLIC sw_infer PRIVATE nlohmann_json::nlohmann_json onnx_proto)

# By pkg-config, because libzip's own CMake file demands its command-line tools too.
find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBZIP REQUIRED IMPORTED_TARGET libzip)
target_link_libraries(sw_io PRIVATE PkgConfig::LIBZIP)
