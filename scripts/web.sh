#!/usr/bin/env bash
# Builds the browser demo into DIR, as a static site that any file server can host.
set -euo pipefail
if [ $# -ne 1 ] || [ -z "$1" ] || [[ $1 == -* ]]; then
    echo "usage: scripts/web.sh DIR" >&2
    exit 2
fi
mkdir -p "$1"
site=$(CDPATH='' cd "$1" && pwd -P)
cd "$(dirname "$0")/.."
source scripts/install.sh

most_bytes=3500000
target=wasm32-unknown-unknown
if [ "$site" -ef web/site ]; then
    echo "$1 holds the site's sources: choose another folder" >&2
    exit 2
fi
if [ -e "$site/index.html" ] && ! grep -q '<title>Wakeline</title>' "$site/index.html"; then
    echo "$1 has an index.html of another site, which this would overwrite" >&2
    exit 2
fi
use_target $target 1.96.0
command -v npm >/dev/null || has_packages "the editor" nodejs npm
(cd web && install_node_packages)

# These take the place of any RUSTFLAGS, which are for the native CPU. Panic messages name source
# files, and the remapping keeps the builder's folders out of them.
# The usual inlining would add 700 kB, for no speed: the kernels force what they need.
# The linker pads every address and function index to five bytes unless it is told to compress them.
flags=(-Ctarget-feature=+simd128 -Cllvm-args=-inline-threshold=45 -Clink-arg=--max-memory=$((2 << 30))
    -Clink-arg=--compress-relocations
    "--remap-path-prefix=${CARGO_HOME:-$HOME/.cargo}=cargo")
CARGO_ENCODED_RUSTFLAGS=$(IFS=$'\x1f' && echo "${flags[*]}") \
    cargo build --locked --profile web --target $target --target-dir target --bin wakeline

miniquad=$(cargo metadata --locked --format-version 1 --filter-platform $target |
    grep -o '"manifest_path":"[^"]*/miniquad-[0-9][^/"]*' | cut -d '"' -f 4)
built=$(mktemp -d)
trap 'rm -rf "$built"' EXIT
cp web/site/* "target/$target/web/wakeline.wasm" "$miniquad/js/gl.js" LICENSE-MIT "$built"
cp "$miniquad/LICENSE-MIT" "$built/LICENSE-miniquad"
cp web/node_modules/@codemirror/view/LICENSE "$built/LICENSE-codemirror"
web/node_modules/.bin/esbuild web/site/sheet.js --bundle --external:./completion.js --format=esm --minify \
    --target=es2022 --log-level=warning --outfile="$built/sheet.js"
bytes=$(cat "$built"/* | wc -c)
if [ "$bytes" -gt $most_bytes ]; then
    echo "the site would take $bytes bytes, and its limit is $most_bytes" >&2
    exit 1
fi
install -m 644 "$built"/* "$site"
echo "Built $((bytes)) bytes. To try it: python3 -m http.server --directory $(printf %q "$site")"
