#!/usr/bin/env bash
# Tries Shapewire as a new user would, each PART in a clean Debian 12 root that cannot see the checkout. Needs root.
#   installer/trial.sh [-m MIRROR | -r ROOT] PART... [-- CTEST FLAG...]
#   tarball, deb   install the package in dist/, run an example, and open it in a window
#   clone          ./dev run, package and test on a fresh clone of HEAD
#   -m MIRROR      where debootstrap fetches Debian; by default, where this machine's apt does
#   -r ROOT        copy this clean root instead
set -euo pipefail
mirror='' base='' parts=()

usage() {
    sed -n '2,7s/^# //p' "$0" >&2
    exit 2
}

while getopts m:r: option; do
    case $option in
    m) mirror=$OPTARG ;;
    r) base=$(realpath -- "$OPTARG") ;;
    *) usage ;;
    esac
done
shift $((OPTIND - 1))
while (($#)) && [[ $1 != -- ]]; do
    [[ $1 =~ ^(tarball|deb|clone)$ ]] || usage
    parts+=("$1")
    shift
done
((${#parts[@]})) || usage
shift || true

cd "$(dirname "$0")/.."
installer/setup.sh trial
pictures=$PWD/build/trial
mkdir -p "$pictures"
work=$(mktemp -d)
root=$work/root
trap 'jobs -p | xargs -r kill; rm -rf --one-file-system "$work"' EXIT

# /proc is mounted in a namespace of its own, so nothing is left to unmount.
inside=(unshare --root="$root" --fork --pid --kill-child --mount-proc
    env -i HOME=/root LANG=C.UTF-8 PATH=/usr/local/bin:/usr/sbin:/usr/bin DEBIAN_FRONTEND=noninteractive)

# use_programs NAME EXAMPLES: runs both programs from the PATH, and leaves a picture of the window in NAME.png.
use_programs() {
    "${inside[@]}" EXAMPLES="$2" bash -eux <<'END'
cd /tmp
shapewire devices
shapewire run "$EXAMPLES/edges.json" -o first --png
shapewire run "$EXAMPLES/edges.json" -i photo=photo.webp -o second
shapewire convert "$EXAMPLES/edges.json" edges.onnx
shapewire convert "$EXAMPLES/edges.json" edges.tflite
for model in edges.onnx edges.tflite; do shapewire run $model -i photo=photo.webp -o third; done
shapewire convert edges.onnx drawing.png
END
    cp "$root/tmp/drawing.png" "$pictures/$1-drawing.png"

    local display
    exec 3< <(exec Xvfb -displayfd 1 -screen 0 1440x900x24 -noreset)
    local server=$!
    read -r display <&3
    "${inside[@]}" DISPLAY=":$display" shapewire-editor "$2/edges.json" &
    local editor=$! status=0
    DISPLAY=:$display timeout 30 xdotool search --sync --onlyvisible --name edges &&
        sleep 4 && kill -0 $editor && import -display ":$display" -window root "$pictures/$1.png" || status=$?
    kill -KILL $editor || true
    kill $server
    wait $editor 2>/dev/null || true
    return $status
}

try_tarball() {
    mkdir "$root/opt/two words"
    tar -xf dist/shapewire-*.tar.gz -C "$root/opt/two words" --strip-components=1
    ln -s "/opt/two words/bin/"shapewire{,-editor} "$root/usr/local/bin"
    use_programs tarball "/opt/two words/share/shapewire/examples"
}

try_deb() {
    cp dist/shapewire_*.deb "$root/tmp/shapewire.deb"
    "${inside[@]}" sh -c 'apt-get update -qq && apt-get install -qqy --no-install-recommends /tmp/shapewire.deb' >/dev/null
    use_programs deb /usr/share/shapewire/examples
    "${inside[@]}" sh -c 'apt-get purge -qqy shapewire >/dev/null && ! find /usr -iname "*shapewire*" | grep .'
}

try_clone() {
    # The tests are compiled with their own path, so ccache only helps a clone that lies where the first checkout does.
    local path cache=${XDG_CACHE_HOME:-$HOME/.cache}/ccache
    path=$(dirname "$(git rev-parse --path-format=absolute --git-common-dir)")
    git clone -q . "$root$path"
    mkdir -p "$root/root/.cache"
    [[ ! -d $cache ]] || cp -a "$cache" "$root/root/.cache"
    "${inside[@]}" "$path/dev" run
    "${inside[@]}" "$path/dev" package
    "${inside[@]}" "$path/dev" test "$@"
}

if [[ -z $base ]]; then
    base=$work/base
    # shellcheck disable=SC2016  # apt expands it.
    [[ $mirror ]] || mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Codename: bookworm' | sed -n 1p)
    debootstrap --variant=minbase bookworm "$base" "${mirror:?apt knows no Debian 12 mirror: pass -m}" >/dev/null
fi
for part in "${parts[@]}"; do
    cp -a "$base" "$root"
    # Qt reads WebP only through a plug-in.
    convert rose: "$root/tmp/photo.webp"
    "try_$part" "$@"
    rm -rf --one-file-system "$root"
    echo "Passed: $part"
done
echo "Pictures of the windows are in $pictures"
