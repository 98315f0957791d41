suite(core_tests sw_layout GTest::gtest_main)
