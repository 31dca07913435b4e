#include "gap_list.h"

#include "host_sites.h"
#include "places.h"
#include "src/base/progress.h"
#include "src/result/fields.h"

void gap_list_deinit(struct gap_list *list)
{
    array_deinit(&list->stretches);
}

COMPARE(longest_first, struct idle_stretch)
{
    ORDER_BY(b->end - b->start, a->end - a->start);
    ORDER_BY(a->start, b->start);
    return 0;
}

COMPARE(earliest_first, struct idle_stretch)
{
    ORDER_BY(a->start, b->start);
    return 0;
}

static void trim(struct gap_list *list)
{
    keep_first(&list->stretches.raw, sizeof(struct idle_stretch), 0, list->most, longest_first);
}

void gap_list_offer(struct gap_list *list, const struct idle_stretch *stretch)
{
    if (list->most == 0 || stretch->end - stretch->start < list->shortest)
        return;
    *ARRAY_PUSH(&list->stretches) = *stretch;
    if (list->stretches.count / 2 > list->most) {
        trim(list);
        list->shortest =
            ARRAY_LAST(&list->stretches)->end - ARRAY_LAST(&list->stretches)->start + 1;
    }
}

void gap_list_keep(struct gap_list *list, const struct idle_stretch *stretch)
{
    trim(list);
    ARRAY_EACH (kept, &list->stretches)
        if (kept->start == stretch->start)
            return;
    *ARRAY_PUSH(&list->stretches) = *stretch;
    list->most += list->stretches.count > list->most;
}

struct describer {
    const struct timeline *timeline;
    struct names *names;
    const char **type_names; /* filled as needed */
    int64_t device;
};

static const char *operation_name(const struct describer *describer,
                                  const struct operation *operation)
{
    if (!operation)
        return "";
    if (!describer->type_names[operation->type]) {
        TEXT(label);
        operation_type_describe(&label, describer->timeline->trace, operation->type);
        describer->type_names[operation->type] = names_keep(describer->names, label.data);
    }
    return describer->type_names[operation->type];
}

static const char *name_of_call(const struct describer *describer, uint32_t call)
{
    const struct trace *trace = describer->timeline->trace;
    return call == NONE ? ""
                        : names_keep(describer->names, call_name(trace, &trace->calls.items[call]));
}

static void add_call(struct gap_result *row, const char *api, int64_t time, bool is_new)
{
    struct gap_call *found = NULL;
    ARRAY_EACH (call, &row->calls)
        if (call->api == api)
            found = call;
    if (!found)
        *(found = ARRAY_PUSH(&row->calls)) = (struct gap_call){.api = api};
    found->count += is_new;
    found->idle_ns += time;
}

static void add_host_sites(const struct describer *describer, const struct gap *gap,
                           struct gap_result *row)
{
    enum { MOST_SITES = 3 };
    struct host_index *host = describer->timeline->host;
    /* At a recording's ends, the GPU's time may be unknown and yet the host's place be known. */
    bool is_unknown = describer->timeline->is_timed && gap->thread != NONE &&
                      largest_cause(row->causes) == CAUSE_UNKNOWN;
    if (!host->samples.stacks || !(row->causes[CAUSE_HOST] || is_unknown))
        return;
    CLEANUP(host_profile_deinit) struct host_profile profile = {host};
    ARRAY_EACH (piece, &gap->pieces)
        if (piece->cause == CAUSE_HOST)
            host_profile_add(&profile, gap->thread, piece->start, piece->end, TRAIT_HOST);
        else if (piece->cause == CAUSE_UNKNOWN && is_unknown)
            host_profile_add(&profile, gap->thread, piece->start, piece->end, 0);
    host_profile_close(&profile);
    move_to_sync(row->causes, profile.syncs[0]);
    CLEANUP(array_deinit) struct host_sites sites = {0};
    host_sites_gather(&profile, (struct share_filter){.by_state = true}, describer->device,
                      describer->names, &sites);
    ARRAY_EACH (site, &sites.all)
        if (site->samples && row->host.count < MOST_SITES)
            *ARRAY_PUSH(&row->host) = *site;
}

/*
 * A gap is placed at its longest piece; failing a site there, at the call that drained the queue.
 * Host time is placed by its samples, and never by the call that comes after it.
 */
static struct place place_gap(const struct describer *describer, const struct gap *gap,
                              const struct piece *longest, const struct gap_result *row)
{
    if (gap->thread == NONE)
        return nowhere;
    bool on_host = longest->cause == CAUSE_HOST || longest->cause == CAUSE_UNKNOWN;
    if (on_host && row->host.count && row->host.items[0].idle_ns * 4 >= row->causes[longest->cause])
        return row->host.items[0].place;
    const struct call *calls = describer->timeline->trace->calls.items;
    uint32_t site = longest->call != NONE && !on_host ? calls[longest->call].site : 0;
    if (!site_has_place(describer->timeline->trace, site) && gap->drained_by != NONE)
        site = calls[gap->drained_by].site;
    struct host_index *host = describer->timeline->host;
    struct enclosing ranges = range_index_at(&host->ranges, gap->thread,
                                             longest->start + (longest->end - longest->start) / 2);
    return place_of(host, site, ranges, describer->names);
}

static struct gap_result describe(const struct describer *describer, const struct gap *gap)
{
    struct gap_result row = {.device = describer->device,
                             .start_ns =
                                 gap->stretch.start - describer->timeline->trace->facts.origin,
                             .duration_ns = gap->stretch.end - gap->stretch.start,
                             .after = operation_name(describer, gap->stretch.before),
                             .before = operation_name(describer, gap->stretch.after),
                             .drained_by = name_of_call(describer, gap->drained_by),
                             .reason = gap->reason};
    const struct piece *longest = gap->pieces.items;
    uint32_t last_call = NONE;
    ARRAY_EACH (piece, &gap->pieces) {
        int64_t time = piece->end - piece->start;
        row.causes[piece->cause] += time;
        if (time > longest->end - longest->start)
            longest = piece;
        if (piece->call != NONE && (piece->kind == PIECE_IN_CALL || piece->kind == PIECE_INSET)) {
            add_call(&row, name_of_call(describer, piece->call), time, piece->call != last_call);
            last_call = piece->call;
        }
    }
    row.waited_on = name_of_call(describer, longest->waited_on);
    add_host_sites(describer, gap, &row);
    row.cause = largest_cause(row.causes);
    row.place = place_gap(describer, gap, longest, &row);
    return row;
}

void gap_list_report(struct gap_list *list, struct attribution *attribution, int64_t device,
                     struct result *result)
{
    OWNED const char **type_names =
        allocate(attribution->timeline->trace->types.count, sizeof *type_names);
    struct describer describer = {attribution->timeline, &result->names, type_names, device};
    trim(list);
    ARRAY_SORT(&list->stretches, earliest_first, NULL);
    ARRAY_EACH (stretch, &list->stretches)
        *ARRAY_PUSH(&result->gaps) =
            describe(&describer, attribution_explain(attribution, stretch));
}

void gaps_stream(const struct timeline *timeline, struct gap_sink sink)
{
    CLEANUP(attribution_deinit) struct attribution attribution;
    attribution_init(&attribution, timeline);
    CLEANUP(names_deinit) struct names names = {0};
    OWNED const char **type_names = allocate(timeline->trace->types.count, sizeof *type_names);
    struct describer describer = {timeline, &names, type_names, -1};
    struct idle_stretch stretch;
    for (struct idle_cursor cursor = {0}; timeline_next_idle(timeline, &cursor, &stretch);) {
        struct gap_result row = describe(&describer, attribution_explain(&attribution, &stretch));
        sink.take(sink.context, timeline->device, &row);
        fields_deinit(gap_fields, &row);
        if (cursor.next % 65536 == 0)
            progress_update((int64_t)cursor.next, (int64_t)timeline->count);
    }
}
