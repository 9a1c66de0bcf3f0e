#!/usr/bin/env bash
# Runs every test. On Debian and Ubuntu it first offers to install what the picture and window
# tests need. Arguments go to `cargo test`.
set -euo pipefail
cd "$(dirname "$0")/.."

packages=(libx11-6 libxi6 libxkbcommon0 libgl1 libglx-mesa0 libgl1-mesa-dri libegl1 libegl-mesa0
          xvfb xauth xdotool x11-utils x11-xkb-utils weston)

is_installed() { dpkg-query -W -f '${Status}' "$1" 2>/dev/null | grep -q 'ok installed'; }

agrees() {
    [ -n "${CI:-}" ] && return 0
    [ -t 0 ] || return 1
    read -r -p "The picture and window tests need: $*. Install them? [y/N] " answer
    [[ $answer == [yY]* ]]
}

if command -v apt-get >/dev/null; then
    missing=()
    for package in "${packages[@]}"; do is_installed "$package" || missing+=("$package"); done
    if [ ${#missing[@]} -eq 0 ]; then
        export WAKELINE_TEST_ALL=1
    elif agrees "${missing[@]}"; then
        as_root=(); [ "$(id -u)" -eq 0 ] || as_root=(sudo)
        "${as_root[@]}" apt-get update -qq
        "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "${missing[@]}" >/dev/null
        export WAKELINE_TEST_ALL=1
    else
        echo "Not installed: ${missing[*]}. The tests that need them will say that they were left out."
    fi
fi

exec cargo test --locked "$@"
