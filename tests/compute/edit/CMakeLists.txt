suite(edit_tests sw_edit GTest::gtest_main)
