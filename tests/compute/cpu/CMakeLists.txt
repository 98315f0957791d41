suite(cpu_tests sw_cpu GTest::gmock_main)
