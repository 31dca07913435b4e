/* One entry of "traceEvents", parsed. Its members may come in any order. */
#ifndef GPUGAP_IMPORT_KINETO_EVENT_H
#define GPUGAP_IMPORT_KINETO_EVENT_H

#include "src/base/json_lexer.h"

enum kineto_category {
    KINETO_IGNORED, /* flows, metadata, and rows on the GPU's tracks that are not work */
    KINETO_KERNEL,
    KINETO_COPY,
    KINETO_MEMSET,
    KINETO_CALL,
    KINETO_SYNC,
    KINETO_OPERATOR,
    KINETO_OLD_OPERATOR, /* 2021: annotations are operators too */
    KINETO_ANNOTATION,
    KINETO_PYTHON,
    KINETO_OVERHEAD,
};

/* A number that the event lacks is KINETO_ABSENT. */
#define KINETO_ABSENT INT64_MIN

struct kineto_event {
    char phase; /* 'B' or 'E' for a begin or an end with a time, of any category; else 'X' */
    enum kineto_category category;
    struct kineto_numbers {
        int64_t start, duration; /* nanoseconds */
        int64_t pid, tid, device, stream, correlation, bytes;
        int64_t waited_stream, waited_record;
        int64_t source, destination; /* a copy's enum memory, where its arguments give it */
        int64_t grid[3], block[3];   /* all 0 where absent */
        int64_t registers, shared_bytes;
    } numbers;
    struct kineto_collective {
        struct text name, group, ranks, type; /* `ranks` is like "[0, 2]" */
        int64_t size, elements, peer;
    } collective; /* of a kernel; its name is empty if it is none */
    struct text name, call_stack, copy_kind;
    struct text owner; /* "[TP01]" of the pid "[TP01] 600", in a file merged from several ranks */
};

/* Of the string that was just read. */
enum kineto_category kineto_category_of(const struct json_lexer *lexer);

void kineto_event_deinit(struct kineto_event *event);

/* Reads the rest of an object whose brace was just read. False if the input ended inside it. */
bool kineto_event_read(struct json_lexer *lexer, struct kineto_event *event);

#endif
