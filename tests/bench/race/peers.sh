#!/usr/bin/env bash
# Runs a Python script with the peers, which it installs from conda-forge on first use.
#   peers.sh main SCRIPT [ARG...]   NumPy, Pillow, ONNX, ONNX Runtime, PyTorch, torchvision, safetensors, OnnxSlim
#   peers.sh tf SCRIPT [ARG...]     TensorFlow and TFLite
set -euo pipefail
case ${1:-} in
main) packages=(numpy pillow onnx onnxscript 'onnxruntime=*=*cpu*' pytorch-cpu torchvision safetensors scikit-learn onnxslim) ;;
tf) packages=(tensorflow-cpu) ;;
*)
    sed -n '2,4s/^# //p' "$0" >&2
    exit 2
    ;;
esac
prefix=${SHAPEWIRE_PEERS:-${XDG_CACHE_HOME:-$HOME/.cache}/shapewire-peers}/$1
shift
if [[ ! -x $prefix/bin/python ]]; then
    command -v micromamba >/dev/null || {
        echo "The peers are installed with micromamba, which is not on the PATH." >&2
        exit 1
    }
    micromamba create -q -y -p "$prefix" -c conda-forge python=3.12 "${packages[@]}" >&2
fi
PYTHONDONTWRITEBYTECODE=1 TF_CPP_MIN_LOG_LEVEL=3 exec "$prefix/bin/python" "$@"
