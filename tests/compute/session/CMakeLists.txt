suite(session_tests sw_session sw_cpu sw_vulkan GTest::gtest_main)
