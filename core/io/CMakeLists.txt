find_package(nlohmann_json REQUIRED)
find_package(Protobuf REQUIRED)
find_package(ONNX REQUIRED)
room(sw_io PUBLIC sw_infer PRIVATE nlohmann_json::nlohmann_json onnx_proto)
