#!/usr/bin/env bash
# Runs the Vulkan tests and `devices --test`, with validation, on each device that needs no GPU. From the project's root.
# SwiftShader comes out of Debian's Chromium, and the newer software device from conda-forge, through micromamba.
set -euo pipefail
drivers=${XDG_CACHE_HOME:-$HOME/.cache}/shapewire-devices
mkdir -p "$drivers"
[[ -d $drivers/mesa ]] || micromamba create -q -y -p "$drivers/mesa" -c conda-forge mesa-lavapipe vulkan-validation-layers
if [[ ! -d $drivers/chromium ]]; then
    (cd "$drivers" && apt-get download chromium-common && dpkg-deb -x chromium-common_*.deb chromium && rm ./*.deb)
fi

logs=$(mktemp -d)
trap 'rm -r "$logs"' EXIT

# try NAME VARIABLE=VALUE...: side by side, since a driver compiles its shaders on one core.
try() {
    while (($(jobs -r | wc -l) >= $(nproc))); do wait -n; done
    local settings=(env SHAPEWIRE_VULKAN_VALIDATE=1 "${@:2}")
    {
        {
            echo "== $1"
            "${settings[@]}" build/tests/bin/vulkan_tests --gtest_brief=1 || echo "$1: the tests" >>"$logs/failed"
            "${settings[@]}" build/bin/shapewire devices --test || echo "$1: devices --test" >>"$logs/failed"
        } >"$logs/$1.log" 2>&1
        cat "$logs/$1.log"
    } &
}

for bits in 128 256 512; do
    try "llvmpipe, subgroups of $((bits / 32))" LP_NATIVE_VECTOR_WIDTH=$bits \
        VK_ICD_FILENAMES="$(echo /usr/share/vulkan/icd.d/lvp_icd*.json)"
done
try SwiftShader VK_ICD_FILENAMES="$drivers/chromium/usr/lib/chromium/vk_swiftshader_icd.json"
# Its cooperative matrices need validation layers as new as it is.
try "the newer llvmpipe" VK_ICD_FILENAMES="$(echo "$drivers"/mesa/share/vulkan/icd.d/lvp_icd*.json)" \
    VK_LAYER_PATH="$drivers/mesa/share/vulkan/explicit_layer.d" LD_LIBRARY_PATH="$drivers/mesa/lib"

wait
if [[ -f $logs/failed ]]; then
    sed 's/^/Failed on /' "$logs/failed" >&2
    exit 1
fi
echo "All passed."
