#!/usr/bin/env bash
# Runs every built-in scene, and resumes saved runs, on x86-64, in WebAssembly and on aarch64 under
# qemu, and demands one checksum.
set -euo pipefail
if [ $# -ne 2 ]; then
    echo "usage: scripts/architectures.sh SITE WAKELINE" >&2
    exit 2
fi
site=$(realpath "$1") program=$(realpath "$2")
cd "$(dirname "$0")/.."
source scripts/install.sh
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

target=aarch64-unknown-linux-gnu
has_packages "running on aarch64" qemu-user gcc-aarch64-linux-gnu libc6-dev-arm64-cross
# conda-forge has no later Rust for this target. The core builds with it, though the program does not.
use_target $target 1.94.0
cargo build --locked --ignore-rust-version --target $target --target-dir target --lib \
    --no-default-features --features save,scene
# Cargo would build every dev-dependency for an example.
built=target/$target/debug
rustc examples/checksum.rs --edition 2024 --target $target -C linker=aarch64-linux-gnu-gcc \
    --extern wakeline=$built/libwakeline.rlib -L $built/deps -L target/debug/deps -o "$scratch/checksum"

on_x86() { "$program" run --hz 20 "$@" | awk '$1 == "checksum" { print $2 }'; }
on_wasm() { node web/tools/checksum.js "$site" "$@"; }
on_arm() { qemu-aarch64 -L /usr/aarch64-linux-gnu "$scratch/checksum" "$@"; }

# agree NAME CHECKSUM...
agree() {
    local name=$1
    shift
    for checksum in "$@"; do
        if [[ ! $checksum =~ ^[0-9a-f]{16}$ || $checksum != "$1" ]]; then
            echo "$name: the checksums differ: $*" >&2
            exit 1
        fi
    done
    echo "$name: $1, $# times"
}

# Long enough for launches, hits, blends and the first depth charge.
pause=6 end=9
from_x86=$scratch/x86.run from_arm=$scratch/arm.run
scenes=$("$program" scenes | cut -d ' ' -f 1)
for scene in $scenes; do
    agree "$scene at $pause s" "$(on_x86 "$scene" --time $pause --save "$from_x86")" \
        "$(on_wasm "$scene" $pause)" "$(on_arm "$scene" $pause "$from_arm")"
    agree "$scene resumed to $end s" "$(on_x86 "$scene" --time $end)" "$(on_x86 --resume "$from_arm" --time $end)" \
        "$(on_wasm "$from_x86" $end)" "$(on_arm "$from_x86" $end)"
done
for saved in tests/fixtures/saved-*/*.run; do
    agree "$saved" "$(on_x86 --resume "$saved" --time $end)" "$(on_wasm "$saved" $end)" "$(on_arm "$saved" $end)"
done
