#!/usr/bin/env bash
# Checks the desktop files, then packs what is built into dist/.
set -euo pipefail
cd "$(dirname "$0")/.."
umask 022

desktop-file-validate installer/desktop/*.desktop
# The project has no licence to name, so that one finding is expected.
report=$(appstreamcli validate --no-net --no-color installer/desktop/*.metainfo.xml) ||
    [[ $report == *metadata-license-missing* ]]
if grep '^[EW]:' <<<"$report" | grep -v metadata-license-missing >&2; then
    exit 1
fi

rm -rf build/packages
cpack --config build/CPackConfig.cmake -B build/packages "$@"
mkdir -p dist
rm -f dist/shapewire[-_]*
mv build/packages/shapewire[-_]* dist
du -h dist/*
