#!/bin/sh
# Builds the fuzzers with clang, and runs each from the real fixtures with the libFuzzer options given.
#     tests/fuzz/run.sh -seed=1 -runs=20000        tests/fuzz/run.sh -max_total_time=600
set -eu
cd "$(dirname "$0")/../.."
[ -f build-fuzz/build.ninja ] || CC=clang meson setup build-fuzz -Dfuzz=true -Dcuda=disabled \
    -Db_sanitize=address,undefined -Db_lundef=false -Dc_args=-fno-sanitize-recover=all
for target in ${FUZZ_TARGETS:-lexer pytorch spool xla}; do
    ninja -C build-fuzz "tests/fuzz_$target" >/dev/null
    corpus=build-fuzz/corpus/$target
    mkdir -p "$corpus"
    if [ "$target" = spool ]; then
        head -c 16000 tests/fixtures/formats/spool-1/*.spool >"$corpus/real"
        python3 tests/fuzz/sampled_spool.py tests/fixtures/formats/spool-1/*.spool >"$corpus/sampled"
        python3 tests/fuzz/sampled_spool.py tests/fixtures/formats/spool-1/*.spool workers >"$corpus/workers"
    elif [ "$target" = xla ]; then
        PYTHONPATH=tests python3 tests/fuzz/small_profiles.py \
            tests/fixtures/xla/marked/plugins/profile/*/*.json.gz "$corpus"
    else
        for kind in kernel cuda_runtime gpu_memcpy user_annotation cpu_op overhead; do
            gzip -dc tests/fixtures/pytorch/*.json.gz | tr -s ' \n' ' ' |
                sed 's/{ *"ph"/\n&/g' | grep "\"cat\": *\"$kind\"" | head -n 5
        done | sed '1s/^/{"traceEvents": [/' >"$corpus/real"
    fi
    "build-fuzz/tests/fuzz_$target" -max_len=16384 -timeout=20 -verbosity=0 -print_final_stats=1 \
        -artifact_prefix=build-fuzz/ "$@" "$corpus"
done
