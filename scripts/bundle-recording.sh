#!/bin/sh
# Copies traces into a folder, made small and without the names of the machine that recorded them.
#     gpugap demo sort-reduce --keep /tmp/new
#     scripts/bundle-recording.sh workloads/recordings/sort-reduce /tmp/new/*.gpugap
set -eu
folder=$1
shift
mkdir -p "$folder"
for trace in "$@"; do
    cp "$trace" "$folder/"
    sqlite3 "$folder/$(basename "$trace")" "
        CREATE TEMP TABLE program AS
            SELECT text AS name FROM name WHERE id = (SELECT max(program) FROM process);
        UPDATE name SET text = 'node' WHERE id AND id IN (SELECT host FROM process);
        UPDATE name SET text = 'gpu ' || id WHERE id AND id IN (SELECT uuid FROM device);
        UPDATE name SET text = './' || substr(text, instr(text, '/' || (SELECT name FROM program)) + 1)
            WHERE id = (SELECT command FROM recording) AND text LIKE '/%';
        UPDATE name SET text = substr(text, instr(text, '/tests/') + 1) WHERE text LIKE '/%/tests/%';
        PRAGMA page_size = 512;
        VACUUM"
done
