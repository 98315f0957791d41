suite(vulkan_tests sw_vulkan GTest::gtest_main)
