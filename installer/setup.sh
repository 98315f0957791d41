#!/usr/bin/env bash
# Installs the named groups of packages that this machine lacks: with apt from packages.txt, or else into build/conda from
# conda-packages.txt. SHAPEWIRE_PACKAGES=conda chooses the latter, and SHAPEWIRE_PACKAGES=none installs nothing.
set -euo pipefail
here=$(dirname "$0")
prefix=$here/../build/conda

# listed FILE GROUP...
listed() {
    local group
    for group in "${@:2}"; do sed -n "s/^$group: //p" "$here/$1"; done | tr ' ' '\n'
}

install_with_apt() {
    command -v apt-get >/dev/null || return 1
    local missing=() package as_root=(env DEBIAN_FRONTEND=noninteractive)
    for package in $(listed packages.txt "$@"); do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    if ((EUID != 0)); then
        sudo true 2>/dev/null || return 1
        as_root=(sudo "${as_root[@]}")
    fi
    echo "Installing ${missing[*]}" >&2
    "${as_root[@]}" apt-get update -q >&2 && "${as_root[@]}" apt-get install -qy --no-install-recommends "${missing[@]}" >&2
}

install_with_conda() {
    local missing=() package verb=create
    for package in $(listed conda-packages.txt "$@"); do
        compgen -G "$prefix/conda-meta/${package%%=*}-[0-9]*.json" >/dev/null || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    if ! command -v micromamba >/dev/null; then
        echo "apt cannot install the packages here. Put micromamba, a single program that needs no root, on the PATH." >&2
        exit 1
    fi
    echo "Installing ${missing[*]} into build/conda" >&2
    [[ ! -d $prefix/conda-meta ]] || verb=install
    micromamba "$verb" -q -y -p "$(realpath -m "$prefix")" -c conda-forge "${missing[@]}" >&2
}

if [[ ${SHAPEWIRE_PACKAGES:-} == none ]]; then
    exit 0
elif [[ ${SHAPEWIRE_PACKAGES:-} == conda || -d $prefix/conda-meta ]] || ! install_with_apt "$@"; then
    install_with_conda "$@"
fi
