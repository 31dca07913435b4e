#include "kineto_sites.h"

#include "collectors/import/symbols/internals.h"
#include "src/base/sort.h"
#include "src/base/text.h"

void kineto_sites_deinit(struct kineto_sites *sites)
{
    names_deinit(&sites->names);
    table_deinit(&sites->places);
    array_deinit(&sites->spans);
}

static void find_user_frame(struct names *names, const char *frames, struct kineto_place *place)
{
    while (*frames && !place->file) {
        size_t length = strcspn(frames, ";");
        const char *close = memmem(frames, length, "): ", 3);
        const char *open = close ? memrchr(frames, '(', (size_t)(close - frames)) : NULL;
        uint32_t file = open ? names_intern(names, frames, (size_t)(open - frames)) : 0;
        if (file && !is_internal_python(names_get(names, file))) {
            place->file = file;
            place->line = (uint32_t)strtoul(open + 1, NULL, 10);
            place->function = names_intern(names, close + 3, length - (size_t)(close + 3 - frames));
        }
        frames += length + (frames[length] == ';');
    }
}

void kineto_sites_add(struct kineto_sites *sites, struct kineto_span span,
                      const char *operator_name, const char *frames)
{
    static const char wrapper[] = "autograd::engine::evaluate_function: ";
    if (starts_with(operator_name, wrapper))
        operator_name += strlen(wrapper);
    struct kineto_place place = {.operator_name = names_add(&sites->names, operator_name)};
    find_user_frame(&sites->names, frames, &place);
    if (!place.file && !place.operator_name)
        return;
    span.place = TABLE_INTERN(&sites->places, &place);
    *ARRAY_PUSH(&sites->spans) = span;
}

static int compare_spans(const void *left, const void *right, const void *context)
{
    const struct kineto_sites *sites = context;
    const struct kineto_span *a = left, *b = right;
    ORDER_BY(a->thread, b->thread);
    ORDER_BY(a->start, b->start);
    ORDER_BY(b->end, a->end);
    const struct kineto_place *place_a = &sites->places.items[a->place],
                              *place_b = &sites->places.items[b->place];
    return strcmp(names_get(&sites->names, place_a->operator_name),
                  names_get(&sites->names, place_b->operator_name));
}

/*
 * A span that is open at the moment, with the innermost frame and the outermost operator under it.
 */
struct open_span {
    int64_t end;
    struct kineto_place place;
    uint32_t site; /* once a call has needed it */
};

static struct kineto_place enter(struct kineto_place outer, struct kineto_place inner)
{
    if (inner.file &&
        (!inner.operator_name || inner.file != outer.file || inner.line != outer.line))
        return inner;
    if (!outer.operator_name)
        outer.operator_name = inner.operator_name;
    return outer;
}

static uint32_t site_of(const struct kineto_sites *sites, struct kineto_place place,
                        struct trace *trace)
{
    uint32_t function = place.file ? place.function : place.operator_name;
    return trace_site(
        trace,
        (struct site){
            .file = names_add(&trace->names, names_get(&sites->names, place.file)),
            .line = place.line,
            .function = names_add(&trace->names, names_get(&sites->names, function)),
            .via = names_add(&trace->names,
                             names_get(&sites->names, place.file ? place.operator_name : 0))});
}

void kineto_sites_apply(struct kineto_sites *sites, struct trace *trace)
{
    ARRAY_SORT(&sites->spans, compare_spans, sites);
    CLEANUP(array_deinit) ARRAY(struct open_span) open = {0};
    size_t next = 0;
    ARRAY_EACH (call, &trace->calls) {
        if (call > trace->calls.items && call[-1].thread != call->thread)
            open.count = 0;
        for (; next < sites->spans.count; next++) {
            const struct kineto_span *span = &sites->spans.items[next];
            if (span->thread > call->thread ||
                (span->thread == call->thread && span->start > call->start))
                break;
            if (span->thread < call->thread || span->end < call->start)
                continue;
            while (open.count && ARRAY_LAST(&open)->end <= span->start)
                open.count--;
            struct kineto_place outer =
                open.count ? ARRAY_LAST(&open)->place : (struct kineto_place){0};
            *ARRAY_PUSH(&open) =
                (struct open_span){span->end, enter(outer, sites->places.items[span->place]), 0};
        }
        while (open.count && ARRAY_LAST(&open)->end < call->start + (call->end > call->start))
            open.count--;
        if (open.count == 0)
            continue;
        struct open_span *around = ARRAY_LAST(&open);
        if (!around->site)
            around->site = site_of(sites, around->place, trace);
        call->site = around->site;
    }
}
