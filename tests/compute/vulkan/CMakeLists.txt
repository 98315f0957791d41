suite(vulkan_tests sw_vulkan sw_session GTest::gtest_main)
loads_vulkan_driver(vulkan_tests)
