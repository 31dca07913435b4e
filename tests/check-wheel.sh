#!/bin/sh
# Installs gpugap from its wheel and from a git URL, each into a clean environment, and runs the demo.
set -eu
source=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
python3 -m venv from-git
from-git/bin/pip install -q -U pip
from-git/bin/pip wheel -q --no-deps "$@" -w wheels "git+file://$source"
from-git/bin/pip install -q -Csetup-args=-Dcuda=disabled "git+file://$source"
python3 -m venv from-wheel
from-wheel/bin/pip install -q --no-index wheels/gpugap-*.whl
for environment in from-wheel from-git; do
    "$environment/bin/gpugap" demo | grep '^1. Reuse allocations'
    "$environment/bin/gpugap" doctor | grep 'ok: collector'
done
