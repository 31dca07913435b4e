#!/bin/sh
# Fails if a folder includes a header from a layer that docs/architecture.md does not allow it, or
# has no rule here, or goes around src/base/memory.h.
set -eu
cd "$(dirname "$0")/.."
status=0
ruled=
allow() {
    ruled="$ruled $1 "
    if grep -Hn '^#include ".*/' "$1"/*.[ch] | grep -Ev "\"($2)"; then
        echo "$1 may include only: $2" >&2
        status=1
    fi
}
allow src/base 'nothing'
allow src/trace 'src/base/'
allow src/result 'src/base/'
allow collectors 'nothing'
allow collectors/guest 'collectors/(call_counts|disk_room|paused_job|seccomp|spool_format).h|sampler/(board|proc_file).h'
allow collectors/guest/sampler 'collectors/(perf_sampling|seccomp|spool_format).h|collectors/guest/(common|doorbell|journal|python_layout|sandbox|settings|thread|utf8).h'
allow collectors/cupti 'collectors/(call_counts|cupti_package|nccl_payload|paused_job|spool_format).h|collectors/guest/|src/trace/call_table.h'
allow collectors/workers 'collectors/(paused_job|spool_format).h|collectors/guest/'

model='src/base/|src/trace/'
reader="$model|collectors/import/symbols/|collectors/import/(cupti_codes|event_pairs|host_spans|trace_events).h"
allow collectors/import/symbols "$model"
allow collectors/import/spool "$reader|collectors/(spool_format|sampling_sources).h"
allow collectors/import/nsys "$reader|collectors/nccl_payload.h"
allow collectors/import/kineto "$reader"
allow collectors/import/nvprof "$reader"
allow collectors/import/xla "$reader"
allow collectors/import "$model|collectors/import/"

data="$model|src/result/"
allow analyzers/timeline "$data"
allow analyzers/steps "$data|analyzers/timeline/"
allow analyzers/workers "$data|analyzers/timeline/"
allow analyzers/attribution "$data|analyzers/(timeline|steps|workers)/"
allow analyzers/slow "$data|analyzers/(timeline|steps|attribution)/"
allow analyzers/replay "$model|analyzers/(timeline|steps)/"
allow analyzers/fixes "$data|analyzers/(timeline|steps|attribution|replay)/"
allow analyzers/advice "$data|analyzers/(timeline|steps|attribution|replay|fixes)/"
allow analyzers/rank "$data|analyzers/(timeline|steps|attribution|replay|fixes|advice)/"
allow analyzers/job "$data"
allow analyzers/compare "$data"
allow analyzers/gate "$data|analyzers/(timeline|compare)/"
allow analyzers/diff "$data|analyzers/(timeline|compare)/|analyzers/analyze.h"
allow analyzers "$data|analyzers/"
allow reports "$data"

shell="$data|src/cli/[a-z_]*.h"
allow src/cli "$data|reports/|collectors/(cupti_package|disk_room|perf_sampling|seccomp|spool_format).h"
allow src/cli/load "$shell|collectors/(import/|spool_format.h)|analyzers/|reports/"
allow src/cli/record "$shell|collectors/|reports/escape.h"
allow src/cli/watch "$shell|src/cli/record/|analyzers/analyze.h|reports/"
allow src/cli/verbs "$data|src/cli/|collectors/|analyzers/|reports/"

if grep -rnE --include='*.[ch]' '(^|[^_a-z.>])(free|realloc)\(' src analyzers reports collectors/import |
    grep -Ev '^src/base/(memory|pages).c'; then
    echo "a block may be mapped, so use release and reallocate" >&2
    status=1
fi

for folder in $(find src collectors analyzers reports -name '*.[ch]' -printf '%h\n' | sort -u); do
    case $ruled in
    *" $folder "*) ;;
    *) echo "$folder has no rule in $0" >&2 && status=1 ;;
    esac
done
exit $status
