suite(layout_tests sw_layout GTest::gmock_main)
