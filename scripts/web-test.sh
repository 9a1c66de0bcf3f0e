#!/usr/bin/env bash
# Lints the browser demo, and tests a built site in headless Chromium against a native build.
# With WAKELINE_SCREENSHOTS=DIR it also saves what it saw there.
set -euo pipefail
if [ $# -ne 2 ]; then
    echo "usage: scripts/web-test.sh SITE WAKELINE" >&2
    exit 2
fi
WAKELINE_SITE=$(realpath "$1") WAKELINE_PROGRAM=$(realpath "$2")
export WAKELINE_SITE WAKELINE_PROGRAM
cd "$(dirname "$0")/.."
source scripts/install.sh

command -v "${CHROMIUM:-chromium}" >/dev/null || has_packages "the browser's tests" chromium
command -v npm >/dev/null || has_packages "the browser's tests" nodejs npm
cd web
install_node_packages
npm run lint
npm test
