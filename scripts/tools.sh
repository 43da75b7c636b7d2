# Sourced by the test scripts: where their tools are kept, and how they get there.

cache=${HWCODE_TEST_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/hwcode-tests}
venv=$cache/venv

step() { printf '\n==> %s\n' "$*" >&2; }

fail() {
    printf 'error: %s\nhint: %s\n' "$1" "$2" >&2
    exit 1
}

has() { command -v "$1" >/dev/null; }

# need PACKAGE PROBE...: installs Debian's PACKAGE unless the command PROBE succeeds.
need() {
    local package=$1 sudo=
    shift
    "$@" >/dev/null 2>&1 && return
    has apt-get || fail "\`$*\` fails" "install what Debian calls $package"
    [ "$(id -u)" = 0 ] || sudo=sudo
    step "Installing $package"
    $sudo apt-get update -qq
    $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "$package"
    "$@" >/dev/null || fail "\`$*\` fails, even with $package installed" "check your PATH"
}

need_rust() {
    has cargo || fail "cargo is not on PATH" "install Rust 1.95 or newer from https://rustup.rs"
    need build-essential has cc
}

need_python_tools() {
    need python3-venv python3 -c 'import ensurepip'
    python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))' ||
        fail "$(python3 --version) is too old" "put Python 3.11 or newer first on PATH"
    # The copy is made last, so an install that was cut short starts again.
    cmp -s scripts/requirements.txt "$venv/requirements.txt" && return
    step "Installing Python tools into $venv"
    python3 -m venv --clear "$venv"
    "$venv/bin/pip" install --quiet --disable-pip-version-check -r scripts/requirements.txt
    cp scripts/requirements.txt "$venv/requirements.txt"
}

# Puts cargo-deny on PATH. conda-forge has a build of it, which saves minutes of compiling.
need_cargo_deny() {
    local version=0.19.0 tools=$cache
    PATH=$PATH:$tools/deny/bin
    has cargo-deny && return
    if has micromamba; then
        from_conda deny "cargo-deny=$version"
    else
        step "Building cargo-deny"
        cargo install --quiet --locked --debug --root "$tools/deny" "cargo-deny@$version"
    fi
}

# from_conda NAME PACKAGE...: installs into $tools/NAME.
from_conda() {
    local folder=$tools/$1
    shift
    [ "$(cat "$folder/installed" 2>/dev/null)" = "$*" ] && return
    has micromamba || fail "micromamba is not on PATH, and some tools come from conda-forge" \
        "see https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html"
    step "Installing $*"
    micromamba create --yes --quiet --prefix "$folder" --override-channels --channel conda-forge "$@"
    echo "$*" >"$folder/installed"
}

# from_pypi NAME REQUIREMENT...: each has an environment of its own, as their dependencies clash.
from_pypi() {
    local folder=$tools/$1
    shift
    [ "$(cat "$folder/installed" 2>/dev/null)" = "$*" ] && return
    step "Installing $*"
    python3 -m venv --clear "$folder"
    "$folder/bin/pip" install --quiet --disable-pip-version-check "$@"
    echo "$*" >"$folder/installed"
}

# Sets $HWCODE, unless it already names a binary to test.
build_hwcode() {
    [ -z "${HWCODE:-}" ] || return 0
    step "Building hwcode"
    cargo build --locked --workspace
    HWCODE=$(realpath "${CARGO_TARGET_DIR:-target}/debug/hwcode")
}
