suite(tflite_tests sw_edit GTest::gtest_main)
loads_vulkan_driver(tflite_tests)
