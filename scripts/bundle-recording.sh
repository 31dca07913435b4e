#!/bin/sh
# Copies traces into a folder, made small and without the names of the machine that recorded them.
#     gpugap demo sort-reduce --keep /tmp/new
#     scripts/bundle-recording.sh workloads/recordings/sort-reduce /tmp/new/*.gpugap
# A trace that is packed with xz, as the corpus's are, stays so.
set -eu
folder=$1
shift
mkdir -p "$folder"
for trace in "$@"; do
    copy=$folder/$(basename "$trace" .xz)
    cp "$trace" "$folder/"
    case $trace in *.xz) xz --decompress --force "$copy.xz" ;; esac
    sqlite3 "$copy" "
        CREATE TEMP TABLE program AS
            SELECT text AS name FROM name WHERE id = (SELECT max(program) FROM process);
        UPDATE name SET text = 'node' WHERE id AND id IN (SELECT host FROM process);
        UPDATE name SET text = 'gpu ' || id WHERE id AND id IN (SELECT uuid FROM device);
        UPDATE name SET text = 'python3 ' || substr(text, instr(text, '/tests/') + 1)
            WHERE id = (SELECT command FROM recording) AND text LIKE '%python% /%/tests/%';
        UPDATE name SET text = './' || substr(text, instr(text, '/' || (SELECT name FROM program)) + 1)
            WHERE id = (SELECT command FROM recording) AND text NOT LIKE 'python3 %'
            AND instr(text, '/' || (SELECT name FROM program));
        UPDATE name SET text = '/venv' || substr(text, instr(text, '/lib/python'))
            WHERE text LIKE '/%/lib/python%/site-packages/%';
        UPDATE name SET text = '/venv' || substr(text, instr(text, '/bin/'))
            WHERE text LIKE '/%venv/bin/%';
        UPDATE name SET text = substr(text, instr(text, '/cells/') + 1) WHERE text LIKE '/%/cells/%';
        UPDATE name SET text = substr(text, instr(text, '/tests/') + 1) WHERE text LIKE '/%/tests/%';
        UPDATE name SET text = substr(text, instr(text, '/workloads/') + 1)
            WHERE text LIKE '%/workloads/%.cu%';
        PRAGMA page_size = 512;
        VACUUM"
    case $trace in *.xz) xz --force --extreme "$copy" ;; esac
done
