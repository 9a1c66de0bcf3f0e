# shellcheck shell=bash
# Helpers for scripts that install things. Source it.

# agrees QUESTION: yes in CI, no with nobody to ask, and otherwise what the user says.
agrees() {
    [ -n "${CI:-}" ] && return 0
    [ -t 0 ] || return 1
    local answer
    read -r -p "$1 [y/N] " answer
    [[ $answer == [yY]* ]]
}

# has_packages PURPOSE PACKAGE...: whether these Debian packages are there, after offering to install them.
has_packages() {
    local purpose=$1 package missing=() as_root=()
    shift
    command -v apt-get >/dev/null || return 1
    for package in "$@"; do
        dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing+=("$package")
    done
    [ ${#missing[@]} -eq 0 ] && return 0
    if ! agrees "Install ${missing[*]}, for $purpose?"; then
        echo "Not installed, for $purpose: ${missing[*]}" >&2
        return 1
    fi
    [ "$(id -u)" -eq 0 ] || as_root=(sudo)
    "${as_root[@]}" apt-get update -qq &&
        "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
            apt-get install -y -qq "${missing[@]}" >/dev/null
}

has_target() {
    compgen -G "$(rustc --print target-libdir --target "$1")/libstd-*.rlib" >/dev/null
}

# use_target TARGET VERSION: leaves on PATH a Rust that builds for TARGET. That is the usual one if it
# has the target or rustup can add it, and otherwise conda-forge's VERSION, kept under target/.
use_target() {
    local target=$1 version=$2
    local prefix=$PWD/target/toolchains/$target
    has_target "$target" && return 0
    if [ ! -d "$prefix/lib/rustlib/$target" ]; then
        if command -v rustup >/dev/null && agrees "Add the target $target with rustup?"; then
            rustup target add "$target" && has_target "$target" && return 0
        fi
        if ! command -v micromamba >/dev/null ||
            ! agrees "Install Rust $version for $target from conda-forge, into $prefix?"; then
            echo "This needs Rust's target $target. Run: rustup target add $target" >&2
            return 1
        fi
        micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge \
            "rust=$version" "rust-std-$target=$version" || return 1
    fi
    export PATH=$prefix/bin:$PATH
}

# Installs the packages of the current folder's package-lock.json, unless that has been done since it changed.
install_node_packages() {
    [ node_modules/.package-lock.json -nt package-lock.json ] || npm ci --no-audit --no-fund
}
