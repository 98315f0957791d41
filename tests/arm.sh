#!/usr/bin/env bash
# Builds the core and compute tests for 64-bit ARM, and runs them under QEMU. Further arguments go to CTest.
set -euo pipefail
cd "$(dirname "$0")/.."
arm=$PWD/build/arm
root=$arm/root

# Debian's ARM libraries are only unpacked, so this machine's own packages stay as they are.
if [[ ! -d $root ]]; then
    mkdir -p "$arm"/apt/{lists,archives}/partial
    touch "$arm/apt/status"
    apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o APT::Sandbox::User="$(id -un)"
        -o Dir::State="$arm/apt" -o Dir::State::status="$arm/apt/status" -o Dir::Cache="$arm/apt")
    read -ra packages < <(sed -n 's/^arm libraries: //p' installer/packages.txt | xargs)
    "${apt[@]}" update
    "${apt[@]}" install -y --download-only --no-install-recommends "${packages[@]}"
    for package in "$arm"/apt/archives/*.deb; do dpkg -x "$package" "$root.part"; done
    find "$root.part" -type l -lname '/*' -printf '%l\0%p\0' |
        while read -rd '' target && read -rd '' link; do ln -sfnr "$root.part$target" "$link"; done
    mv "$root.part" "$root"
fi

LDFLAGS='' PKG_CONFIG_SYSROOT_DIR=$root PKG_CONFIG_LIBDIR=$root/usr/lib/aarch64-linux-gnu/pkgconfig \
    cmake -G Ninja -B "$arm/tree" --log-level=WARNING -DSHAPEWIRE_PROGRAMS=OFF -DCMAKE_BUILD_TYPE=Release \
    -DCMAKE_CXX_FLAGS_RELEASE=-O1 -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 -DCMAKE_SYSROOT="$root" \
    -DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc -DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++ \
    -DCMAKE_CXX_COMPILER_LAUNCHER=ccache -DCMAKE_FIND_ROOT_PATH_MODE_{INCLUDE,LIBRARY,PACKAGE}=ONLY \
    -DCMAKE_FIND_ROOT_PATH_MODE_PROGRAM=NEVER -DCMAKE_CROSSCOMPILING_EMULATOR="qemu-aarch64;-cpu;cortex-a72;-L;$root"
suites=({core,plan,cpu,session,edit,tflite}_tests)
cmake --build "$arm/tree" --parallel "$(nproc)" --target "${suites[@]}"
# There is no Vulkan driver under emulation.
GTEST_FILTER='-*/vulkan:*Vulkan*:*EachWorkloadOfTheRace*' ctest --test-dir "$arm/tree" --output-on-failure \
    --parallel "$(nproc)" -R "^($(IFS='|' && echo "${suites[*]}"))$" "$@"
