#!/usr/bin/env bash
# scripts/engines.sh DIR
#
# Draws one scene with miniquad, wgpu and Bevy, as miniquad.png, wgpu.png and bevy.png in DIR, and fails
# unless they agree. On Debian and Ubuntu it offers to install software drivers, so it needs no GPU.
set -euo pipefail
if [ $# -ne 1 ] || [[ $1 == -* ]]; then
    echo "usage: scripts/engines.sh DIR" >&2
    exit 2
fi
mkdir -p "$1"
out=$(cd "$1" && pwd)
cd "$(dirname "$0")/.."
source scripts/install.sh
has_packages "drawing with no GPU" libx11-6 libxi6 libxkbcommon0 libgl1 libglx-mesa0 libgl1-mesa-dri \
    xvfb xauth libvulkan1 mesa-vulkan-drivers || true

cd engines
cargo build --locked --examples --features wakeline-plain/examples,bevy_wakeline/examples
examples=${CARGO_TARGET_DIR:-target}/debug/examples
window=()
if command -v xvfb-run >/dev/null; then
    window=(xvfb-run --auto-servernum --server-args "-screen 0 1280x720x24")
fi
"${window[@]}" "$examples/miniquad" "$out/miniquad.png"
"$examples/wgpu" "$out/wgpu.png" --no-post
"$examples/picture" "$out/bevy.png"
"$examples/difference" "$out"/{miniquad,wgpu,bevy}.png
