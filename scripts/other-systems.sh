#!/usr/bin/env bash
# Type-checks the library and the program for Windows and macOS. It links and runs nothing.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/install.sh

for target in x86_64-pc-windows-msvc aarch64-apple-darwin; do
    (
        use_target $target 1.96.0
        cargo check --locked --quiet --target $target --target-dir target/other-systems
    )
done
