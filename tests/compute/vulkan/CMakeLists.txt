suite(vulkan_tests sw_vulkan GTest::gtest_main)
loads_vulkan_driver(vulkan_tests)
