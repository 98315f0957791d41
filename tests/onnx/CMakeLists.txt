find_package(Protobuf REQUIRED)
find_package(ONNX REQUIRED)
suite(onnx_tests sw_session onnx_proto GTest::gtest_main)
target_precompile_headers(onnx_tests PRIVATE <onnx/onnx_pb.h>)
