#!/bin/sh
# Starts the program of this name in libexec/, wherever the folder lies and whatever links lead here.
self=$(readlink -f -- "$0")
top=${self%/*/*}
export FONTCONFIG_FILE="${FONTCONFIG_FILE:-$top/share/shapewire/fonts.conf}"
# Plug-ins built for another Qt would not load into this one.
unset QT_PLUGIN_PATH QT_QPA_PLATFORM_PLUGIN_PATH
exec "$top/libexec/${self##*/}" "$@"
