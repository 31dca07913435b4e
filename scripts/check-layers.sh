#!/bin/sh
# Fails if a folder includes a header from a layer that docs/architecture.md does not allow it.
set -eu
cd "$(dirname "$0")/.."
status=0
allow() {
    if grep -n '^#include ".*/' "$1"/*.[ch] | grep -Ev "\"($2)"; then
        echo "$1 may include only: $2" >&2
        status=1
    fi
}
allow src/base 'nothing'
allow src/trace 'src/base/'
allow src/result 'src/base/'
allow collectors/cupti 'collectors/cupti_package.h|collectors/spool_format.h|src/trace/call_table.h'
allow collectors/import 'collectors/spool_format.h|src/base/|src/trace/'
allow analyzers 'src/base/|src/trace/|src/result/'
allow reports 'src/base/|src/trace/|src/result/'
exit $status
