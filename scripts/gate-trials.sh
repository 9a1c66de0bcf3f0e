#!/usr/bin/env bash
# Counts how often a paired gate is wrong on this machine: see "Paired runs" in docs/commands.md.
#
#     scripts/gate-trials.sh PROGRAM [quiet|loaded] [TRIALS]
#
# `loaded` keeps one core busy for random stretches of up to a second, about half of the time.
set -euo pipefail
program=$1 condition=${2:-quiet} trials=${3:-40}
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT

"$program" scenes fountain >"$folder/usual.toml"
sed 's/^rate = 25_000/rate = 31_250/' "$folder/usual.toml" >"$folder/larger.toml"
if cmp -s "$folder/usual.toml" "$folder/larger.toml"; then
    echo "the rate of the fountain has changed, and this script must follow it" >&2
    exit 2
fi

if [ "$condition" = loaded ]; then
    while [ -d "$folder" ]; do
        timeout "0.$((100 + RANDOM % 900))" sh -c 'while :; do :; done' || true
        sleep "0.$((100 + RANDOM % 900))"
    done &
fi

# The last cell of the table. A gate that fails exits 1, which is no error here.
verdict() {
    local row
    row=$("$program" bench "$@" --fail-over 10 --markdown - 2>"$folder/errors" | tail -n 1) || true
    if [ -n "$row" ]; then awk '{ print $(NF - 1) }' <<<"$row"; else cat "$folder/errors"; fi
}

for _ in $(seq "$trials"); do
    echo "the same build: $(verdict "$folder/usual.toml" --against "$program")"
    echo "a quarter more: $(verdict "$folder/larger.toml" --against-scene "$folder/usual.toml")"
done | sort | uniq -c
