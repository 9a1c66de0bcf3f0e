#!/usr/bin/env bash
# Runs the tests of the library and the program. On Debian and Ubuntu it first offers to install what
# the picture and window tests need. Arguments go to `cargo test`.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/install.sh

if has_packages "the picture and window tests" libx11-6 libxi6 libxkbcommon0 libgl1 libglx-mesa0 \
    libgl1-mesa-dri libegl1 libegl-mesa0 xvfb xauth xdotool x11-utils x11-xkb-utils weston; then
    export WAKELINE_TEST_ALL=1
fi

exec cargo test --locked "$@"
