#!/usr/bin/env bash
# Installs the packaged crate, built for the native CPU. From another folder it must draw, and give
# on 1 to 8 threads the checksums of WAKELINE, a build of this checkout for any CPU.
set -euo pipefail
if [ $# -ne 1 ]; then
    echo "usage: scripts/same-bits.sh WAKELINE" >&2
    exit 2
fi
plain=$(realpath "$1")
cd "$(dirname "$0")/.."
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# From a git URL, cargo must find just one package of programs. Asking it for an absent one spares a build.
git init --quiet "$scratch/repository"
git --git-dir "$scratch/repository/.git" --work-tree . add --all
git -C "$scratch/repository" -c user.name=test -c user.email=test commit --quiet --no-gpg-sign --message copy
refusal=$(cargo install --locked --git "file://$scratch/repository" --bin absent --root "$scratch/none" 2>&1 || true)
grep "no bin target named" <<<"$refusal" || { echo "$refusal" >&2 && exit 1; }

cargo package --locked --allow-dirty --no-verify --target-dir "$scratch"
tar -xzf "$scratch"/package/wakeline-*.crate -C "$scratch"
grep -oP '\]\(\K(?!https?:)[^)#]+' README.md | grep -v '\.\(png\|gif\)$' | while read -r link; do
    ls "$scratch"/wakeline-*/"$link" >/dev/null
done
[ "$(stat -c %s "$scratch"/package/wakeline-*.crate)" -lt 2000000 ]
RUSTFLAGS="-C target-cpu=native" cargo install --locked --path "$scratch"/wakeline-* \
    --root "$scratch/installed" --target-dir "$PWD/target/native"
native=$scratch/installed/bin/wakeline
cp tests/fixtures/format-1/scene.toml "$scratch"
cd "$scratch"

for load in "aqua --torpedoes 500" swirl salvo escort hunt maelstrom canyon scene.toml; do
    for program in "$plain" "$native"; do
        # shellcheck disable=SC2086
        "$program" bench $load --bubbles 100003 --threads 1,2,3,8 --simd scalar,wide,auto --from 4 --steps 20 --json -
    done | grep -E '"(checksum|simd)"' > fields
    checksums=$(grep -c checksum fields)
    distinct=$(grep checksum fields | sort -u | wc -l)
    echo "$load: $checksums rows, $distinct checksum"
    [ "$checksums" -eq 24 ]
    [ "$distinct" -eq 1 ]
    [ "$(head -n 24 fields)" = "$(tail -n 24 fields)" ]

    # One long run on each reaches what happens late in a scene.
    read -ra late <<<"$load --bubbles 100003 --time 40"
    expected=$("$plain" run "${late[@]}" --threads 3 --simd wide | grep ^checksum)
    "$native" run "${late[@]}" --threads 1 | grep -x "$expected"
done

"$native" render --time 1 --size 320x180 --out picture.png
[ -s picture.png ]
xvfb-run -a "$native" demo --frames 20 --size 640x360
