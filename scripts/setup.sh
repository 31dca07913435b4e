#!/bin/sh
# Installs what is missing, with apt where it may; otherwise prints the command to run.
#     setup.sh build|test|ci|release    what that needs
#     setup.sh python                   prints a Python that has the tests' modules
set -eu
cd "$(dirname "$0")/.."

test_python() {
    for python in .venv/bin/python python3 /usr/bin/python3; do
        if "$python" -c 'import pytest, pytest_timeout, xdist, jsonschema' 2>/dev/null; then
            echo "$python"
            return
        fi
    done
    return 1
}
if [ "$1" = python ]; then
    test_python
    exit
fi

needed='' wanted=''
need() { dpkg -s "$1" >/dev/null 2>&1 || needed="$needed $1"; }
has() { command -v "$1" >/dev/null; }
has_header() { echo "#include <$1>" | cc -E - >/dev/null 2>&1; }
has_library() { [ -f "$(cc -print-file-name="$1" 2>/dev/null)" ]; }
has_header stdio.h || needed="$needed gcc libc6-dev"
has meson || needed="$needed meson"
has ninja || needed="$needed ninja-build"
has pkg-config || needed="$needed pkg-config"
has_header sqlite3.h || needed="$needed libsqlite3-dev"
has_header zlib.h || needed="$needed zlib1g-dev"
has_header elfutils/libdw.h || wanted="$wanted libdw-dev"
has_library libiberty.a || wanted="$wanted libiberty-dev"
has_header protobuf-c/protobuf-c.h || wanted="$wanted libprotobuf-c-dev"
has protoc-gen-c || wanted="$wanted protobuf-c-compiler"
if [ "$1" != build ]; then
    needed="$needed$wanted" wanted=''
    has_header cmocka.h || needed="$needed libcmocka-dev"
    test_python >/dev/null ||
        needed="$needed python3-pytest python3-pytest-timeout python3-pytest-xdist python3-jsonschema"
fi
if [ "$1" = ci ]; then
    for package in clang clang-format clang-tidy chromium chromium-driver shellcheck \
        python3-venv python3-pip nodejs git cmark-gfm openmpi-bin libopenmpi-dev; do
        need "$package"
    done
fi
if [ "$1" = release ]; then
    for package in clang libclang-rt-dev python3-venv python3-pip pipx git gcc-aarch64-linux-gnu qemu-user; do
        need "$package"
    done
fi
[ -n "$needed$wanted" ] || exit 0

sudo=''
[ "$(id -u)" = 0 ] || sudo='sudo '
install="${sudo}apt-get update && ${sudo}apt-get install -y --no-install-recommends$needed$wanted"
if has apt-get && { [ -z "$sudo" ] || sudo -n true 2>/dev/null; }; then
    echo "Installing with apt:$needed$wanted" >&2
    DEBIAN_FRONTEND=noninteractive sh -c "$install" >/dev/null && exit 0
fi
if [ -z "$needed" ]; then
    echo "Building without native call sites, long C++ names or xplane.pb. To have them: $install" >&2
    exit 0
fi
printf 'Some packages are missing. Run this, or its like for your system, and try again:\n    %s\n' "$install" >&2
exit 1
