suite(pictures_tests sw_pictures GTest::gtest_main)
