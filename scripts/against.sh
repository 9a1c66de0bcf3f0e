#!/usr/bin/env bash
# Compares the speed of this checkout with that of COMMIT, in paired runs of plain release builds.
# It exits 1 if any load is more than 10% slower. FLAGS go to every `wakeline bench`.
#
# Both builds run COMMIT's scene files, so a change to a built-in scene cannot hide a change of speed.
set -euo pipefail
if [ $# -lt 1 ] || [[ $1 == -* ]]; then
    echo "usage: scripts/against.sh COMMIT [FLAGS...]" >&2
    exit 2
fi
cd "$(dirname "$0")/.."
commit=$(git rev-parse --quiet --verify "$1^{commit}") || { echo "$1 is not a commit" >&2 && exit 2; }
shift

# Each scene at a size where its own kind of work dominates the frame.
loads=(
    "fountain --bubbles 1M"
    "swirl --bubbles 1M"
    "maelstrom --bubbles 300k"
    "aqua --bubbles 300k"
    "salvo --torpedoes 100k --bubbles 0"
    "hunt --torpedoes 20k --bubbles 0"
    "escort --cameras 10k --bubbles 0 --threads 1"
)

target=${CARGO_TARGET_DIR:-target}
theirs=$target/against/$commit
if [ ! -x "$theirs/wakeline" ]; then
    mkdir -p "$theirs"
    git archive "$commit" | tar -xm -C "$theirs"
    cargo build --release --locked --manifest-path "$theirs/Cargo.toml" --target-dir "$target/against/build"
    cp "$target/against/build/release/wakeline" "$theirs"
fi
cargo build --release --locked

status=0
for load in "${loads[@]}"; do
    read -r scene flags <<<"$load"
    if [ ! -f "$theirs/assets/$scene.toml" ]; then
        echo "$scene: ${commit:0:7} has no such scene"
        continue
    fi
    # shellcheck disable=SC2086
    "$target/release/wakeline" bench "$theirs/assets/$scene.toml" $flags \
        --against "$theirs/wakeline" --fail-over 10 "$@" || status=$((status > $? ? status : $?))
done
exit $status
