#!/bin/sh
# Every linter, with warnings as errors: scripts/lint.sh BUILD [deep]
# With "deep", clang's analyzer follows calls further, which takes several times as long.
set -eu
cd "$(dirname "$0")/.."
git ls-files -z '*.c' '*.h' '*.cu' '*.cuh' '*.cpp' | xargs -0 clang-format --dry-run --Werror
# Three are compiled by their tests, against NVIDIA's, Python's and MPI's headers, which the build may lack.
git ls-files -z '*.c' ':!tests/collector/abi_check.c' ':!tests/collector/python_offsets.c' \
    ':!tests/collector/mpi_job.c' |
    xargs -0 -n 8 -P "$(nproc)" clang-tidy --quiet -p "$1" --extra-arg=-Wno-unknown-warning-option \
        --extra-arg=-Xclang --extra-arg=-analyzer-config --extra-arg=-Xclang --extra-arg="mode=${2:-shallow}"
scripts/check-layers.sh
ruff check .
ruff format --check .
MYPYPATH=tests mypy --strict --follow-imports=skip --ignore-missing-imports --allow-subclassing-any \
    --allow-untyped-decorators tests/bench packaging
mypy --strict --allow-untyped-calls --allow-untyped-decorators src/python/gpugap
git ls-files -z '*.sh' '*.bash' .ci/run | xargs -0 shellcheck --shell=bash
for script in reports/page/*.js; do node --check "$script"; done
check-jsonschema --builtin-schema vendor.github-workflows docs/ci/github.yml docs/ci/pytest.yml
check-jsonschema --builtin-schema vendor.gitlab-ci docs/ci/gitlab.yml
check-jsonschema --check-metaschema docs/report.schema.json
