#!/bin/sh
# Writes the reports of the bundled recordings: scripts/make-examples.sh GPUGAP FOLDER
set -eu
gpugap=$(realpath "$1") folder=$(realpath "$2")
cd "$(dirname "$0")/../workloads/recordings"
for workload in *; do
    "$gpugap" demo --recorded "$workload" >"$folder/$workload.demo.txt"
done
for trace in sort-reduce/cached sort-reduce/cub struct-sort/fill-each write-coalescing/large-strided \
    kernel-timing/full kernel-timing/failed-launch sort-scaling/sizes gap-zoo/remove-sync; do
    "$gpugap" report "$trace.gpugap" --range measure >"$folder/$(echo "$trace" | tr / .).txt"
done
for suffix in txt json md; do
    "$gpugap" report sort-reduce/default.gpugap -o "$folder/sort-reduce.default.$suffix"
done
"$gpugap" gaps sort-reduce/default.gpugap --top 3 >"$folder/sort-reduce.gaps.txt"
"$gpugap" diff sort-reduce/default.gpugap sort-reduce/cached.gpugap >"$folder/sort-reduce.diff.txt"
"$gpugap" check sort-reduce/default.gpugap --baseline sort-reduce/cached.gpugap \
    >"$folder/sort-reduce.check.txt" || [ $? = 1 ]
