find_package(hwy REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)

module(sw_cpu PUBLIC sw_plan PRIVATE hwy::hwy OpenMP::OpenMP_CXX)

# Every target compiles all the vector code again, so only a few are kept. The bit after NEON's is NEON without AES.
set(kept_targets "HWY_AVX3|HWY_AVX2|HWY_SSE4|HWY_NEON|HWY_NEON*2|HWY_SCALAR")
# The last resort is scalar code, because Highway's emulated vectors give 0 for a division by zero.
set_source_files_properties(vector/kernels.cpp vector/products.cpp PROPERTIES
    COMPILE_DEFINITIONS "HWY_DISABLED_TARGETS=(~(${kept_targets}));HWY_BROKEN_EMU128=1"
    SKIP_UNITY_BUILD_INCLUSION ON)
