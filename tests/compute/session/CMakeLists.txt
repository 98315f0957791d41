suite(session_tests sw_session sw_cpu sw_vulkan GTest::gtest_main)
loads_vulkan_driver(session_tests)
