#!/usr/bin/env bash
# Installs the packaged crate, built for the native CPU, and checks that from another folder it
# draws, and gives the checksums of a plain build of this checkout on 1 to 8 threads.
set -euo pipefail
cd "$(dirname "$0")/.."
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

cargo build --locked --release --target-dir target
cargo package --locked --allow-dirty --no-verify --target-dir "$scratch"
tar -xzf "$scratch"/package/wakeline-*.crate -C "$scratch"
RUSTFLAGS="-C target-cpu=native" cargo install --locked --path "$scratch"/wakeline-* \
    --root "$scratch/installed" --target-dir "$PWD/target/native"
plain=$PWD/target/release/wakeline
native=$scratch/installed/bin/wakeline
cp tests/fixtures/format-1/scene.toml "$scratch"
cd "$scratch"

for load in "aqua --torpedoes 500" swirl salvo escort hunt maelstrom scene.toml; do
    for program in "$plain" "$native"; do
        # shellcheck disable=SC2086
        "$program" bench $load --bubbles 100003 --threads 1,2,3,8 --simd scalar,wide,auto --steps 20 --json -
    done | grep -E '"(checksum|simd)"' > fields
    checksums=$(grep -c checksum fields)
    distinct=$(grep checksum fields | sort -u | wc -l)
    echo "$load: $checksums rows, $distinct checksum"
    [ "$checksums" -eq 24 ]
    [ "$distinct" -eq 1 ]
    [ "$(head -n 24 fields)" = "$(tail -n 24 fields)" ]
done

"$native" render --time 1 --size 320x180 --out picture.png
[ -s picture.png ]
xvfb-run -a "$native" demo --frames 20 --size 640x360
