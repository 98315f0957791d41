#!/usr/bin/env bash
# Builds the core and compute tests for 64-bit ARM, and runs them under QEMU. Further arguments go to CTest.
set -euo pipefail
cd "$(dirname "$0")/.."
tools=$PWD/build/arm/tools
libraries=$PWD/build/arm/libraries

# create PREFIX GROUP [FLAG...]
create() {
    local packages
    read -ra packages < <(sed -n "s/^$2: //p" installer/conda-packages.txt)
    [[ -d $1/conda-meta ]] || micromamba create -q -y -p "$1" -c conda-forge "${@:3}" "${packages[@]}" >&2
}

create "$tools" cross
CONDA_OVERRIDE_GLIBC=2.28 create "$libraries" arm --platform linux-aarch64
export PATH=$tools/bin:$PATH PKG_CONFIG_LIBDIR=$libraries/lib/pkgconfig
system=aarch64-conda-linux-gnu
cmake -G Ninja -B build/arm/tree --log-level=WARNING -DSHAPEWIRE_PROGRAMS=OFF -DCMAKE_BUILD_TYPE=Release \
    -DCMAKE_CXX_FLAGS_RELEASE=-O1 -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 \
    -DCMAKE_C_COMPILER=$system-gcc -DCMAKE_CXX_COMPILER=$system-g++ -DCMAKE_PREFIX_PATH="$libraries" \
    -DFLATC="$tools/bin/flatc" -DCMAKE_EXE_LINKER_FLAGS="-Wl,-rpath-link,$libraries/lib -Wl,--allow-shlib-undefined" \
    -DCMAKE_CROSSCOMPILING_EMULATOR="qemu-aarch64;-cpu;cortex-a72;-L;$tools/$system/sysroot;-E;LD_LIBRARY_PATH=$libraries/lib"
suites=({core,plan,cpu,session,edit,tflite}_tests)
cmake --build build/arm/tree --parallel "$(nproc)" --target "${suites[@]}"
# There is no Vulkan driver under emulation.
GTEST_FILTER='-*/vulkan:*Vulkan*:*EachWorkloadOfTheRace*' ctest --test-dir build/arm/tree --output-on-failure --parallel "$(nproc)" \
    -R "^($(IFS='|' && echo "${suites[*]}"))$" "$@"
