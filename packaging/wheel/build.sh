#!/bin/sh
# Builds dist/*.whl for manylinux_2_28, with no container and no root: build.sh [MESON_OPTION...]
set -eu
cd "$(dirname "$0")/../.."
work=$PWD/build-wheel
tools=$work/tools
mamba=${MAMBA_EXE:-micromamba}

if [ "$(uname -m)" != x86_64 ]; then
    echo "The wheel is built on x86-64, and for it. Here, use 'make install' or 'pipx install .'" >&2
    exit 1
fi
if ! cmp -s packaging/wheel/environment.yml "$tools/environment.yml"; then
    if ! command -v "$mamba" >/dev/null; then
        echo "The wheel is built with conda-forge's compiler: put micromamba on the PATH, or set MAMBA_EXE" >&2
        exit 1
    fi
    echo "Fetching a compiler for glibc 2.28 into $tools" >&2
    rm -rf "$tools"
    # The packages stay beside it, since their licences are read from there.
    CONDA_PKGS_DIRS=$work/packages "$mamba" create -qy -p "$tools" -f packaging/wheel/environment.yml
    cp packaging/wheel/environment.yml "$tools"
fi

# A cluster's modules set search paths, through which newer libraries would get in.
triple=x86_64-conda-linux-gnu
isolated() {
    env -i PATH="$tools/bin:$PATH" PYTHONNOUSERSITE=1 TMPDIR="${TMPDIR:-/tmp}" \
        CC=$triple-gcc AR=$triple-ar PKG_CONFIG=pkg-config.bin \
        NVCC_APPEND_FLAGS="-ccbin $triple-g++ -Xcompiler -static-libstdc++" "$@"
}

set -- -Dstatic=false -Dlibdw=enabled -Dlibiberty=enabled -Dprotobuf=enabled "$@"
for option; do
    shift
    set -- "$@" "-Csetup-args=$option"
done
rm -rf "$work/bare" "$work/bundled"
echo "Building" >&2
isolated python -m pip wheel -q --no-cache-dir --no-index --no-deps --no-build-isolation -w "$work/bare" "$@" .
isolated python packaging/wheel/bundle.py "$work"/bare/*.whl "$tools" "$work/bundled"
# With nothing left to add, this only checks the symbols' versions and sets the tag.
isolated python -m auditwheel repair --plat manylinux_2_28_x86_64 --only-plat -w dist "$work"/bundled/*.whl
