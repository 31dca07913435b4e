#include "host_spans.h"

#include "src/base/sort.h"
#include "src/trace/packages.h"
#include "src/trace/stacks.h"

/* The innermost frame outside the frameworks, and the outermost operator under it. */
struct span_place {
    uint32_t file, line, function, operator_name;
};

/* A span that is open at the moment. Its stack and site are made once a call needs them. */
struct open_span {
    int64_t end;
    uint32_t scope;
    struct span_place place;
    uint32_t stack, site;
};

struct open_spans {
    ARRAY(struct open_span) all;
};

void host_spans_deinit(struct host_spans *spans)
{
    names_deinit(&spans->names);
    table_deinit(&spans->scopes);
    array_deinit(&spans->all);
}

uint32_t host_spans_scope(struct host_spans *spans, const char *operator_name, const char *frames,
                          const char *package)
{
    struct span_scope scope = {names_add(&spans->names, operator_name),
                               names_add(&spans->names, frames), names_add(&spans->names, package)};
    return TABLE_INTERN(&spans->scopes, &scope);
}

/* Moves `*frames` past one frame. Its `file` is 0 if it is not like "train.py(88): step". */
static struct span_place next_frame(struct names *names, const char **frames)
{
    const char *text = *frames;
    size_t length = strcspn(text, ";");
    *frames += length + (text[length] == ';');
    const char *close = memmem(text, length, "): ", 3);
    const char *open = close ? memrchr(text, '(', (size_t)(close - text)) : NULL;
    if (!open)
        return (struct span_place){0};
    return (struct span_place){
        names_intern(names, text, (size_t)(open - text)), (uint32_t)strtoul(open + 1, NULL, 10),
        names_intern(names, close + 3, length - (size_t)(close + 3 - text)), 0};
}

static struct span_place place_of_scope(struct names *names, struct span_scope scope)
{
    for (const char *frames = names_get(names, scope.frames); *frames;) {
        struct span_place place = next_frame(names, &frames);
        place.operator_name = scope.operator_name;
        if (place.file && !(scope.package ? is_internal_package(names_get(names, scope.package))
                                          : is_internal_python(names_get(names, place.file))))
            return place;
    }
    return (struct span_place){.operator_name = scope.operator_name};
}

static int compare_spans(const void *left, const void *right, const void *context)
{
    const struct host_spans *spans = context;
    const struct host_span *a = left, *b = right;
    ORDER_BY(a->thread, b->thread);
    ORDER_BY(a->start, b->start);
    ORDER_BY(b->end, a->end);
    return strcmp(names_get(&spans->names, spans->scopes.items[a->scope].operator_name),
                  names_get(&spans->names, spans->scopes.items[b->scope].operator_name));
}

static struct span_place enter(struct span_place outer, struct span_place inner)
{
    if (inner.file &&
        (!inner.operator_name || inner.file != outer.file || inner.line != outer.line))
        return inner;
    if (!outer.operator_name)
        outer.operator_name = inner.operator_name;
    return outer;
}

static uint32_t push_scope(struct host_spans *spans, struct span_scope scope, uint32_t caller,
                           struct trace *trace)
{
    struct names *names = &spans->names;
    CLEANUP(array_deinit) ARRAY(struct named_frame) frames = {0};
    const char *package = scope.package ? names_get(names, scope.package) : NULL;
    if (scope.operator_name)
        *ARRAY_PUSH(&frames) =
            (struct named_frame){names_get(names, scope.operator_name), "", "", 0, package};
    for (const char *text = names_get(names, scope.frames); *text;) {
        struct span_place frame = next_frame(names, &text);
        if (frame.file)
            *ARRAY_PUSH(&frames) =
                (struct named_frame){names_get(names, frame.function), names_get(names, frame.file),
                                     "", frame.line, package};
    }
    /* An operator that has its own frames has all of them. */
    if (scope.operator_name && scope.frames)
        caller = 0;
    while (frames.count > 0)
        caller = stack_push(trace, caller, &frames.items[--frames.count]);
    return caller;
}

struct known_push {
    uint32_t scope, caller; /* the key */
    uint32_t stack;
};

struct known_pushes {
    TABLE(struct known_push) all;
};

static uint32_t push_once(struct host_spans *spans, struct known_pushes *pushes, uint32_t scope,
                          uint32_t caller, struct trace *trace)
{
    const uint32_t key[] = {scope, caller};
    struct known_push *push = TABLE_ROW(&pushes->all, &key);
    if (!push->stack)
        push->stack = push_scope(spans, spans->scopes.items[scope], caller, trace);
    return push->stack;
}

/*
 * Whatever reads a stack walks all of it. Past the depth at which it would lose its outer frames
 * anyway, it therefore keeps only its inner spans: over this many, and up to twice as many.
 */
enum { KEPT_SPANS = 16 };

static uint32_t stack_of(struct host_spans *spans, struct open_spans *open,
                         struct known_pushes *pushes, struct trace *trace)
{
    size_t at = open->all.count;
    while (at > 0 && !open->all.items[at - 1].stack)
        at--;
    for (; at < open->all.count; at++) {
        bool is_cut = at >= DEEPEST_STACK && at % KEPT_SPANS == 0;
        uint32_t stack = at && !is_cut ? open->all.items[at - 1].stack : 0;
        for (size_t i = is_cut ? at - KEPT_SPANS : at; i <= at; i++)
            stack = push_once(spans, pushes, open->all.items[i].scope, stack, trace);
        open->all.items[at].stack = stack;
    }
    return ARRAY_LAST(&open->all)->stack;
}

static uint32_t site_of(const struct host_spans *spans, struct span_place place, uint32_t stack,
                        struct trace *trace)
{
    uint32_t function = place.file ? place.function : place.operator_name;
    return trace_site(
        trace, (struct site){
                   .file = names_add(&trace->names, names_get(&spans->names, place.file)),
                   .line = place.line,
                   .function = names_add(&trace->names, names_get(&spans->names, function)),
                   .via = names_add(&trace->names,
                                    names_get(&spans->names, place.file ? place.operator_name : 0)),
                   .stack = stack});
}

/* Opens the thread's spans that start by the call, from `*next` on, and closes those before it. */
static void open_around(const struct host_spans *spans, const struct span_place *places,
                        const struct call *call, size_t *next, struct open_spans *open)
{
    for (; *next < spans->all.count; ++*next) {
        const struct host_span *span = &spans->all.items[*next];
        if (span->thread > call->thread ||
            (span->thread == call->thread && span->start > call->start))
            break;
        if (span->thread < call->thread || span->end < call->start)
            continue;
        while (open->all.count && ARRAY_LAST(&open->all)->end <= span->start)
            open->all.count--;
        struct span_place outer =
            open->all.count ? ARRAY_LAST(&open->all)->place : (struct span_place){0};
        *ARRAY_PUSH(&open->all) =
            (struct open_span){span->end, span->scope, enter(outer, places[span->scope]), 0, 0};
    }
    while (open->all.count && ARRAY_LAST(&open->all)->end < call->start + (call->end > call->start))
        open->all.count--;
}

static enum activity activity_in(const struct trace *trace, uint32_t stack)
{
    const struct frame *frame = &trace->frames.items[stack];
    return frame->file || !frame->package                            ? ACTIVITY_UNSEEN
           : frame_is_among(trace, frame, "python", SPAN_COLLECTION) ? ACTIVITY_GC
           : frame_is_among(trace, frame, "python", "sleep")         ? ACTIVITY_SLEEP
                                                                     : ACTIVITY_UNSEEN;
}

/* Adds samples up to `until`, and closes the spans that end by then. */
static void cover_until(struct host_spans *spans, struct open_spans *open,
                        struct known_pushes *pushes, struct sample *next, int64_t until,
                        struct trace *trace)
{
    while (open->all.count) {
        int64_t end = ARRAY_LAST(&open->all)->end;
        next->end = min64(end, until);
        if (next->end > next->start) {
            next->stack = stack_of(spans, open, pushes, trace);
            next->activity = (uint8_t)activity_in(trace, next->stack);
            *ARRAY_PUSH(&trace->samples) = *next;
            next->start = next->end;
        }
        if (end > until)
            break;
        open->all.count--;
    }
    next->start = until;
}

/* Threads that make no call, but for the main one, are nobody's reason for waiting. */
static void add_samples(struct host_spans *spans, struct known_pushes *pushes, struct trace *trace)
{
    CLEANUP(array_deinit) struct open_spans open = {0};
    struct sample next = {.activity = ACTIVITY_UNSEEN};
    ARRAY_EACH (span, &spans->all) {
        const struct thread *thread = &trace->threads.items[span->thread];
        if (thread->first_call == thread->end_call &&
            thread->tid != trace->processes.items[thread->process].pid)
            continue;
        if (span->thread != next.thread)
            cover_until(spans, &open, pushes, &next, INT64_MAX, trace);
        next.thread = span->thread;
        cover_until(spans, &open, pushes, &next, span->start, trace);
        *ARRAY_PUSH(&open.all) = (struct open_span){span->end, span->scope};
    }
    cover_until(spans, &open, pushes, &next, INT64_MAX, trace);
    trace_order_samples(trace);
}

void host_spans_apply(struct host_spans *spans, struct trace *trace)
{
    ARRAY_SORT(&spans->all, compare_spans, spans);
    OWNED struct span_place *places = allocate(spans->scopes.count, sizeof *places);
    for (size_t scope = 0; scope < spans->scopes.count; scope++)
        places[scope] = place_of_scope(&spans->names, spans->scopes.items[scope]);
    CLEANUP(array_deinit) struct open_spans open = {0};
    CLEANUP(table_deinit) struct known_pushes pushes = {0};
    size_t next = 0;
    ARRAY_EACH (call, &trace->calls) {
        if (call > trace->calls.items && call[-1].thread != call->thread)
            open.all.count = 0;
        open_around(spans, places, call, &next, &open);
        if (open.all.count == 0)
            continue;
        struct open_span *around = ARRAY_LAST(&open.all);
        if (!around->site)
            around->site =
                site_of(spans, around->place, stack_of(spans, &open, &pushes, trace), trace);
        call->site = around->site;
    }
    add_samples(spans, &pushes, trace);
}
