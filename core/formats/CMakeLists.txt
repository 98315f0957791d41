find_package(Protobuf REQUIRED)
find_package(ONNX REQUIRED)
module(sw_formats PUBLIC sw_io PRIVATE onnx_proto)
