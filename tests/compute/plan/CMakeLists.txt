suite(plan_tests GTest::gtest_main)
