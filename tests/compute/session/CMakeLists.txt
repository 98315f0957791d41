suite(session_tests sw_session sw_cpu GTest::gtest_main)
