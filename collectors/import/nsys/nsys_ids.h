/* The numbers by which an export's tables name strings, processes and threads. */
#ifndef GPUGAP_IMPORT_NSYS_IDS_H
#define GPUGAP_IMPORT_NSYS_IDS_H

#include "src/trace/trace.h"

struct string_row {
    int64_t id;
    const char *text;
};

struct nsys_strings {
    struct names names;
    TABLE(struct string_row) ids;
};

static inline const char *nsys_string(const struct nsys_strings *strings, int64_t id)
{
    uint32_t row = TABLE_FIND(&strings->ids, &id);
    return row == NONE ? "" : strings->ids.items[row].text;
}

/* A global id holds the pid in bits 24 to 47 and the thread in bits 0 to 23. */
static inline int64_t nsys_pid(int64_t global)
{
    return global >> 24 & 0xffffff;
}

static inline int64_t nsys_tid(int64_t global)
{
    return global & 0xffffff;
}

#endif
