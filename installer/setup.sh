#!/usr/bin/env bash
# Installs the packages of the named groups in packages.txt that this machine lacks.
set -euo pipefail

if ! command -v dpkg-query >/dev/null; then
    echo "Not a Debian system: install the equivalents of installer/packages.txt yourself." >&2
    exit 0
fi

missing=()
for group in "$@"; do
    while read -r package; do
        status=$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null || true)
        [[ $status == installed* ]] || missing+=("$package")
    done < <(sed -n "s/^$group: //p" "$(dirname "$0")/packages.txt" | tr ' ' '\n')
done
((${#missing[@]})) || exit 0

echo "Installing ${missing[*]}" >&2
as_root=(env DEBIAN_FRONTEND=noninteractive)
((EUID == 0)) || as_root=(sudo "${as_root[@]}")
"${as_root[@]}" apt-get update -q >&2
"${as_root[@]}" apt-get install -qy --no-install-recommends "${missing[@]}" >&2
