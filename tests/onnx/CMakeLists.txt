find_onnx()
suite(onnx_tests sw_session ${onnx_messages} GTest::gtest_main)
loads_vulkan_driver(onnx_tests)
