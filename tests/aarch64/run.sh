#!/bin/sh
# Builds everything for aarch64 on Debian, and runs tests under qemu-user: run.sh [PYTEST_ARGUMENT...]
set -eu
cd "$(dirname "$0")/../.."
work=$PWD/build-aarch64
sysroot=$work/sysroot

# The libraries are unpacked, not installed, so this machine's own stay as they are.
arm_apt() {
    apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Debug::NoLocking=1 \
        -o APT::Sandbox::User="$(id -un)" -o Dir::State::status=/dev/null \
        -o Dir::State::lists="$work/apt/lists" -o Dir::Cache="$work/apt" "$@"
}
if [ ! -f "$work/sysroot.ini" ]; then
    mkdir -p "$work/apt/lists/partial" "$work/apt/archives/partial"
    arm_apt update
    arm_apt install --download-only --no-install-recommends libc6-dev libsqlite3-dev zlib1g-dev \
        libdw-dev libiberty-dev libprotobuf-c-dev libcmocka-dev
    for package in "$work"/apt/archives/*.deb; do dpkg -x "$package" "$sysroot"; done
    find "$sysroot" -lname '/*' | while read -r link; do ln -sf "$sysroot$(readlink "$link")" "$link"; done
    printf "[constants]\nsysroot = '%s'\n" "$sysroot" >"$work/sysroot.ini"
fi

[ -f "$work/build/build.ninja" ] ||
    meson setup "$work/build" --cross-file "$work/sysroot.ini" --cross-file tests/aarch64/cross.ini \
        -Dauto_features=enabled -Dcuda=disabled -Dwerror=true
meson compile -C "$work/build"

# The tests get a build folder of scripts, each of which starts one program in the emulator.
(cd "$work/build" && find src/cli tests -maxdepth 1 -type f -executable ! -name 'lib*') | while read -r program; do
    mkdir -p "$(dirname "$work/emulated/$program")"
    printf '#!/bin/sh\nexec "%s" -L "%s" "%s" "$@"\n' "$(command -v qemu-aarch64)" "$sysroot" \
        "$work/build/$program" >"$work/emulated/$program"
    chmod +x "$work/emulated/$program"
done
ln -sfn ../workloads "$work/workloads" # where a build folder's gpugap looks for the recordings

# Emulation is ten times slower, so by default the seeds are fewer and the shell's tests left out.
# test_code.py records this machine's own Python and compiler output, which cannot load Arm's double.
if [ $# = 0 ]; then
    set -- tests/test_c_suites.py tests/test_scoring.py tests/collector/test_graphs.py \
        tests/advice tests/attribution tests/diff tests/fixes tests/gate tests/job tests/steps \
        tests/readers/test_import.py tests/readers/test_releases.py tests/readers/test_xla.py \
        --ignore tests/steps/test_code.py
fi
export GPUGAP_SEEDS="${GPUGAP_SEEDS:-200}"
GPUGAP_BUILD=$work/emulated exec "$(scripts/setup.sh python)" -m pytest -q -rs -n auto \
    -m 'not own_clock' "$@"
