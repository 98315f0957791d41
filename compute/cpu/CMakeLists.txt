find_package(hwy REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)

module(sw_cpu PUBLIC sw_plan PRIVATE hwy::hwy OpenMP::OpenMP_CXX)

# Every target compiles all the vector code again, so those that add little are left out.
set_source_files_properties(vector/kernels.cpp vector/products.cpp PROPERTIES
    COMPILE_DEFINITIONS "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)"
    SKIP_UNITY_BUILD_INCLUSION ON)
