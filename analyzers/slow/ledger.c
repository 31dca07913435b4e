#include "ledger.h"

#include "analyzers/attribution/host_sites.h"
#include "analyzers/attribution/places.h"

/* Time by numbers, which is quick. It gets its words once, at the end. */
struct sum {
    struct sum_key {
        uint32_t cause; /* CAUSE_COUNT for GPU work */
        uint32_t what;  /* an api or NONE; or an operation's type */
        uint32_t site;
    } key;
    int64_t time, count;
    uint32_t call; /* one of them, or NONE */
};

struct sums {
    TABLE(struct sum) all;
    struct host_profile profile;
    struct host_profile in_calls; /* only to tell `without_cpu` */
    int64_t without_cpu;
};

static void add_piece(struct sums *sums, const struct trace *trace, const struct gap *gap,
                      const struct piece *piece, struct interval part)
{
    if (piece->cause == CAUSE_HOST) {
        host_profile_add(&sums->profile, gap->thread, part.start, part.end, TRAIT_HOST);
        return;
    }
    int64_t time = part.end - part.start;
    if (piece->kind != PIECE_ON_DEVICE &&
        sums->profile.host->samples.bottlenecks & BOTTLENECK(CPU)) {
        host_profile_add(&sums->in_calls, gap->thread, part.start, part.end, 0);
        sums->without_cpu += sums->in_calls.last[BOTTLENECK_CPU];
        time -= sums->in_calls.last[BOTTLENECK_CPU];
    }
    /* Few launches have a stack, and the time in a queue is no call's. */
    bool is_own =
        piece->call != NONE && piece->kind != PIECE_ON_DEVICE && piece->cause != CAUSE_LAUNCH;
    const struct call *call = is_own ? &trace->calls.items[piece->call] : NULL;
    struct sum *sum = TABLE_ROW(
        &sums->all,
        (&(struct sum_key){piece->cause, call ? call->api : NONE, call ? call->site : 0}));
    sum->time += time;
    sum->call = call ? piece->call : NONE;
}

static void add_idle_time(struct sums *sums, struct attribution *attribution, struct interval step)
{
    const struct timeline *timeline = attribution->timeline;
    struct idle_stretch stretch;
    for (struct idle_cursor cursor = timeline_idle_from(timeline, step.start);
         timeline_next_idle(timeline, &cursor, &stretch) && stretch.start < step.end;) {
        const struct gap *gap = attribution_explain(attribution, &stretch);
        ARRAY_EACH (piece, &gap->pieces) {
            int64_t end = step.end + (gap->pieces.items->start - stretch.start);
            if (piece->start < end)
                add_piece(sums, timeline->trace, gap, piece,
                          (struct interval){piece->start, min64(piece->end, end)});
        }
    }
}

/* Where work overlaps, the time is that of the one that began first. */
static void add_work(struct sums *sums, const struct timeline *timeline, struct interval step)
{
    struct busy_cursor cursor = {0};
    int64_t reach = timeline_reach_before(timeline, &cursor, step.start);
    for (const struct operation *work = timeline->operations + cursor.next;
         work < timeline->operations + timeline->count && work->start < step.end; work++) {
        struct sum *sum = TABLE_ROW(&sums->all, (&(struct sum_key){CAUSE_COUNT, work->type}));
        sum->time += max64(0, work->end - max64(reach, work->start));
        sum->count++;
        reach = max64(reach, work->end);
    }
}

static void enter(struct ledger *ledger, struct slow_site site, int64_t count, uint32_t type)
{
    bool is_anywhere = slow_kind_is_anywhere(site.kind);
    struct source_line line = place_line(&site.place);
    const char *where = line.file[0]       ? line.file
                        : line.function[0] ? line.function
                                           : site.place.range;
    struct entry *entry =
        TABLE_ROW(&ledger->entries, (&(struct item){site.name[0] ? site.name : NULL,
                                                    is_anywhere || !where[0] ? NULL : where,
                                                    is_anywhere ? 0 : line.line, site.kind}));
    entry->time += site.extra_ns;
    entry->count += count;
    if (site.extra_ns >= entry->largest) {
        entry->largest = site.extra_ns;
        entry->site = site;
        entry->type = type;
    }
}

static void enter_work(struct ledger *ledger, const struct bookkeeper *keeper,
                       const struct sum *sum)
{
    const struct host_index *host = keeper->attribution->timeline->host;
    uint32_t type = sum->key.what;
    if (!keeper->type_names[type]) {
        TEXT(label);
        operation_type_describe(&label, host->trace, type);
        keeper->type_names[type] = names_keep(keeper->names, label.data);
    }
    enter(ledger,
          (struct slow_site){host->facts.is_communication[type] ? SLOW_RANK : SLOW_SLOWER_WORK, "",
                             "", keeper->type_names[type], nowhere, sum->time},
          sum->count, type);
}

static void enter_calls(struct ledger *ledger, const struct bookkeeper *keeper,
                        const struct sum *sum)
{
    static const enum slow_kind kinds[CAUSE_COUNT] = {[CAUSE_ALLOCATION] = SLOW_ALLOCATION,
                                                      [CAUSE_SYNC] = SLOW_CALL,
                                                      [CAUSE_COPY] = SLOW_CALL,
                                                      [CAUSE_LAUNCH] = SLOW_LAUNCH,
                                                      [CAUSE_LOADING] = SLOW_LOADING,
                                                      [CAUSE_API] = SLOW_CALL,
                                                      [CAUSE_CALLBACK] = SLOW_CALLBACK,
                                                      [CAUSE_QUEUED] = SLOW_QUEUED,
                                                      [CAUSE_UNKNOWN] = SLOW_UNKNOWN,
                                                      [CAUSE_TRACER] = SLOW_TRACER};
    const struct host_index *host = keeper->attribution->timeline->host;
    struct slow_site site = {
        kinds[sum->key.cause], cause_names[sum->key.cause], "", "", nowhere, sum->time};
    if (sum->call != NONE) {
        const struct call *call = &host->trace->calls.items[sum->call];
        site.name = names_keep(keeper->names, call_name(host->trace, call));
        site.place = place_of_call(host, call, keeper->names);
    }
    enter(ledger, site, 0, NONE);
}

static void enter_host_time(struct ledger *ledger, const struct bookkeeper *keeper,
                            const struct host_profile *profile)
{
    static const enum slow_kind kinds[BOTTLENECK_COUNT] = {
        [BOTTLENECK_WORK] = SLOW_HOST,     [BOTTLENECK_INPUT] = SLOW_INPUT,
        [BOTTLENECK_OUTPUT] = SLOW_OUTPUT, [BOTTLENECK_GC] = SLOW_GC,
        [BOTTLENECK_GIL] = SLOW_GIL,       [BOTTLENECK_CPU] = SLOW_CPU,
        [BOTTLENECK_GPU] = SLOW_HOST,      [BOTTLENECK_COMPILE] = SLOW_COMPILE,
        [BOTTLENECK_RANK] = SLOW_RANK};
    int64_t unplaced = 0;
    unsigned present = 0;
    ARRAY_EACH (share, &profile->shares) {
        unplaced += share->idle;
        present |= 1u << share->key.bottleneck;
    }
    for (enum bottleneck bottleneck = 0; bottleneck < BOTTLENECK_COUNT; bottleneck++) {
        CLEANUP(array_deinit) struct host_sites sites = {0};
        if (present >> bottleneck & 1)
            host_sites_gather(profile, (struct share_filter){.bottlenecks = 1u << bottleneck}, -1,
                              keeper->names, &sites);
        ARRAY_EACH (site, &sites.all) {
            enter(ledger,
                  (struct slow_site){kinds[bottleneck], cause_names[CAUSE_HOST],
                                     state_names[site->state], "", site->place, site->idle_ns},
                  0, NONE);
            unplaced -= site->idle_ns;
        }
    }
    if (unplaced > 0)
        enter(ledger,
              (struct slow_site){SLOW_HOST, cause_names[CAUSE_HOST], state_names[STATE_UNSEEN], "",
                                 nowhere, unplaced},
              0, NONE);
}

void ledger_fill(struct ledger *ledger, const struct bookkeeper *keeper, const uint32_t *steps,
                 size_t count)
{
    const struct timeline *timeline = keeper->attribution->timeline;
    struct sums sums = {.profile = {timeline->host}, .in_calls = {timeline->host}};
    for (size_t i = 0; i < count; i++) {
        const int64_t *start = &keeper->iterations->starts.items[steps[i]];
        add_idle_time(&sums, keeper->attribution, (struct interval){start[0], start[1]});
        add_work(&sums, timeline, (struct interval){start[0], start[1]});
    }
    host_profile_close(&sums.profile);
    ledger->steps = (int64_t)count;
    ARRAY_EACH (sum, &sums.all)
        (sum->key.cause == CAUSE_COUNT ? enter_work : enter_calls)(ledger, keeper, sum);
    enter_host_time(ledger, keeper, &sums.profile);
    if (sums.without_cpu)
        enter(
            ledger,
            (struct slow_site){SLOW_CPU, "", state_names[STATE_CPU], "", nowhere, sums.without_cpu},
            0, NONE);
    table_deinit(&sums.all);
    host_profile_deinit(&sums.in_calls);
    host_profile_deinit(&sums.profile);
}
