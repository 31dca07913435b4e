/* load_result and load_runs: several sources as one job, and several jobs as runs. */
#include "analyzers/job/job.h"
#include "analyzers/job/trim.h"
#include "captures.h"
#include "load.h"
#include "twins.h"

/* A server's front end is profiled beside its workers. A rank with no work is another matter. */
static void name_idle_file(const struct trace *trace, const char *name, struct result *part)
{
    bool is_cpu_only = (trace->facts.features & TRACE_NO_STATUS) && trace->facts.complete &&
                       !trace->calls.count && trace->processes.items[0].rank < 0;
    ARRAY_EACH (warning, &part->warnings)
        if (strcmp(warning->code, "no-gpu-work") == 0)
            *warning = (struct warning){
                is_cpu_only ? "cpu-only-file" : warning->code,
                names_format(&part->names, "%s: %s", name,
                             is_cpu_only ? "the profiler recorded only the CPU, so it is left out"
                                         : warning->message)};
}

static void name_incomplete_file(const char *name, struct result *part)
{
    ARRAY_EACH (warning, &part->warnings)
        if (strcmp(warning->code, "incomplete") == 0)
            warning->message = names_format(&part->names, "%s: %s", name, warning->message);
}

/* The sources of one job, and for each what came of it. */
struct parts {
    const struct sources *sources;
    struct result *results;
    struct origin *origins;
    struct capture *captures;
};

static void parts_init(struct parts *parts, const struct sources *sources)
{
    size_t count = sources->all.count;
    *parts = (struct parts){sources, allocate(count, sizeof *parts->results),
                            allocate(count, sizeof *parts->origins),
                            allocate(count, sizeof *parts->captures)};
    for (size_t i = 0; i < count; i++)
        result_init(&parts->results[i]);
}

static void parts_clear(struct parts *parts, size_t i)
{
    result_deinit(&parts->results[i]);
    result_init(&parts->results[i]);
    origin_deinit(&parts->origins[i]);
    parts->origins[i] = (struct origin){.is_repeat = true};
}

static void parts_deinit(struct parts *parts)
{
    for (size_t i = 0; i < parts->sources->all.count; i++) {
        result_deinit(&parts->results[i]);
        origin_deinit(&parts->origins[i]);
    }
    release(parts->results);
    release(parts->origins);
    release(parts->captures);
}

static struct error *load_part(const struct loader *loader, const struct source *source,
                               struct firsts *firsts, struct parts *parts, size_t i)
{
    CLEANUP(trace_deinit) struct trace trace;
    trace_init(&trace);
    struct result *part = &parts->results[i];
    TRY(load_source(loader, source, firsts, &trace, part, &parts->origins[i]));
    if (parts->origins[i].is_repeat)
        return NULL;
    const char *name = base_name(source->paths.items[0]);
    ARRAY_EACH (device, &part->devices)
        device->file = names_keep(&part->names, name);
    name_idle_file(&trace, name, part);
    name_incomplete_file(name, part);
    if (source->paths.count == 1)
        parts->captures[i] = capture_of(&trace);
    return NULL;
}

/* Only a file's end may say whose it is, so the captures of one process are read a second time. */
static struct error *join_series(struct loader loader, struct parts *parts, size_t series)
{
    const struct sources *sources = parts->sources;
    CLEANUP(array_deinit) struct source all = {0};
    for (size_t i = series; i < sources->all.count; i++)
        if (parts->captures[i].series == series)
            *ARRAY_PUSH(&all.paths) = sources->all.items[i].paths.items[0];
    if (all.paths.count == 1)
        return NULL;
    for (size_t i = series; i < sources->all.count; i++)
        if (parts->captures[i].series == series)
            parts_clear(parts, i);
    CLEANUP(intervals_deinit) struct intervals holes = {0};
    captures_find_holes(parts->captures, sources->all.count, series, &holes);
    loader.analysis.window.holes = &holes;
    CLEANUP(table_deinit) struct firsts firsts = {0};
    return load_part(&loader, &all, &firsts, parts, series);
}

static struct error *load_parts(struct loader loader, struct parts *parts)
{
    size_t count = parts->sources->all.count;
    CLEANUP(table_deinit) struct firsts firsts = {0};
    loader.for_page = false;
    for (size_t i = 0; i < count; i++)
        TRY(load_part(&loader, &parts->sources->all.items[i], &firsts, parts, i));
    captures_group(parts->captures, count);
    for (size_t i = 0; i < count; i++)
        if (parts->captures[i].may_have_others && parts->captures[i].series == i)
            TRY(join_series(loader, parts, i));
    origins_find_repeats(parts->origins, count, true);
    return NULL;
}

/* The one source that all the others repeat, or NULL. */
static const struct source *find_only_source(const struct parts *parts)
{
    const struct source *only = NULL;
    for (size_t i = 0; i < parts->sources->all.count; i++) {
        const struct source *source = &parts->sources->all.items[i];
        if (parts->origins[i].is_repeat)
            continue;
        if (only || parts->origins[i].traces.count > source->paths.count)
            return NULL;
        only = source;
    }
    return only;
}

static struct error *load_only(const struct loader *loader, const struct source *source,
                               struct result *result, struct trace *kept, struct origin *origin)
{
    CLEANUP(table_deinit) struct firsts firsts = {0};
    CLEANUP(trace_deinit) struct trace own;
    trace_init(&own);
    return load_source(loader, source, &firsts, kept ? kept : &own, result, origin);
}

static void note_missing_logs(struct result *saved)
{
    ARRAY_EACH (device, &saved->devices)
        if (!saved->rank_logs.count && (device->comm_only_ns || device->rank_wait_ns >= 0))
            result_warn(saved, "no-rank-log",
                        "a saved report has no record of its collectives, so its ranks are not "
                        "matched with the others; save each rank's trace again, by itself");
}

static struct error *load_several(const struct loader *loader, const struct sources *sources,
                                  struct result *result, struct trace *kept, struct origin *origin)
{
    CLEANUP(parts_deinit) struct parts parts;
    parts_init(&parts, sources);
    TRY(load_parts(*loader, &parts));
    /* Only the page needs the events, which were not kept. */
    const struct source *only = find_only_source(&parts);
    if (only && loader->for_page)
        return load_only(loader, only, result, kept, origin);
    for (size_t i = 0; i < sources->all.count; i++) {
        if (parts.origins[i].is_repeat)
            continue;
        if (!only && parts.origins[i].has_saved)
            note_missing_logs(&parts.results[i]);
        ARRAY_EACH (device, &parts.results[i].devices)
            device->file = names_keep(&result->names, device->file);
        result_merge(result, &parts.results[i]);
        origin_add(origin, &parts.origins[i]);
        parts_clear(&parts, i);
    }
    return NULL;
}

static struct error *load_job(const struct loader *loader, const struct words *paths,
                              struct result *result, struct trace *kept, struct origin *origin)
{
    CLEANUP(sources_deinit) struct sources sources = {0};
    TRY(sources_find(paths, &sources));
    TRY(sources.all.count == 1 ? load_only(loader, sources.all.items, result, kept, origin)
                               : load_several(loader, &sources, result, kept, origin));
    origin->name = paths->list.items[0];
    if (sources.all.count > 1 || origin->has_saved)
        job_analyze(result);
    return NULL;
}

struct error *load_result(const struct loader *loader, const struct words *paths,
                          struct result *result, struct trace *kept)
{
    CLEANUP(origin_deinit) struct origin origin = {0};
    return load_job(loader, paths, result, kept, &origin);
}

static void drop_repeated_runs(struct origin *origins, struct runs *runs)
{
    origins_find_repeats(origins, runs->all.count, false);
    size_t kept = 0;
    for (size_t i = 0; i < runs->all.count; i++)
        if (origins[i].is_repeat)
            result_deinit(&runs->all.items[i].result);
        else
            runs->all.items[kept++] = runs->all.items[i];
    runs->all.count = kept;
    runs_close(runs);
}

struct error *load_runs(const struct loader *loader, const struct words *paths, struct runs *runs)
{
    CLEANUP(words_deinit) struct words distinct = {0};
    ARRAY_EACH (path, &paths->list)
        *ARRAY_PUSH(&distinct.list) = *path;
    twins_drop(&distinct);
    OWNED struct origin *origins = allocate(distinct.list.count, sizeof *origins);
    struct error *error = NULL;
    for (size_t i = 0; i < distinct.list.count && !error; i++) {
        struct program_run *run = ARRAY_PUSH(&runs->all);
        run->name = distinct.list.items[i];
        result_init(&run->result);
        error = load_job(loader, &(struct words){.list.raw = {&run->name, 1, 1}}, &run->result,
                         NULL, &origins[i]);
        job_untrim(&run->result);
    }
    if (!error)
        drop_repeated_runs(origins, runs);
    for (size_t i = 0; i < distinct.list.count; i++)
        origin_deinit(&origins[i]);
    return error;
}
