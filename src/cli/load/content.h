/* What a file in a folder holds, told without loading it. */
#ifndef GPUGAP_CLI_CONTENT_H
#define GPUGAP_CLI_CONTENT_H

#include "src/base/input.h"

struct content {
    enum content_kind {
        CONTENT_TRACE, /* a file, or a folder of spools */
        CONTENT_SPOOL, /* one process's, which is read with the others of its folder */
        CONTENT_REPORT,
        CONTENT_OTHER,   /* surely no trace: another output of gpugap's, a pipe or a device */
        CONTENT_FOREIGN, /* another program's JSON or database, or a folder */
        CONTENT_UNKNOWN, /* only its name can say whether it was meant to be a trace */
    } kind;
    const char *remark; /* why it might hide a trace, as in "it is ..."; or NULL */
    bool is_packed;
};

struct content content_of(const char *path);

#endif
