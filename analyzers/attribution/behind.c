#include "behind.h"

void behind_gather_waits(const struct host_profile *profile, struct share_filter filter,
                         const struct place *place, struct waits *waits)
{
    const struct trace *trace = profile->host->trace;
    *waits = (struct waits){0};
    ARRAY_EACH (wait, &profile->waits) {
        const struct host_share *share = &profile->shares.items[wait->share];
        const struct frame *own =
            &trace->frames.items[profile->host->samples.stacks[share->key.stack].own];
        if (!share_passes(share, filter) ||
            (place && (own->line != place->own.line ||
                       strcmp(trace_name(trace, own->file), place->own.file) != 0)))
            continue;
        intervals_add(&waits->times, wait->start, wait->end);
        waits->thread = wait->thread;
    }
    intervals_normalise(&waits->times);
}

/* The part of the stretch in which the sample is at work. A wait for the GIL is another's work. */
static struct interval work_in(const struct supplier *supplier, const struct crew_thread *member,
                               const struct sample *sample, struct interval stretch)
{
    struct interval reach = member_reach(member, sample);
    bool works = supplier_works_in(supplier, sample) && sample->activity != ACTIVITY_GIL;
    int64_t start = max64(reach.start, stretch.start);
    return (struct interval){start, works ? max64(start, min64(reach.end, stretch.end)) : start};
}

static void add_work(struct host_profile *profile, const struct sample *sample,
                     struct interval work, const struct intervals *around)
{
    int64_t near = intervals_overlap(around, work.start, work.end);
    for (int is_near = 0; is_near < 2; is_near++) {
        struct share_key key = {sample->stack, .activity = sample->activity,
                                .traits = is_near ? TRAIT_STEADY : 0};
        struct host_share *share = TABLE_ROW(&profile->shares, &key);
        share->idle += is_near ? near : work.end - work.start - near;
        share->samples += is_near && near;
    }
}

struct busiest_thread {
    uint32_t process;
    int64_t time;
};

/* A worker's lesser threads, such as a queue's feeder, run beside it and do not set its pace. */
static void add_supplier(struct host_profile *profile, const struct supplier *supplier,
                         const struct waits *waits, const struct intervals *around)
{
    enum { LESSER_FACTOR = 4 };
    const struct crew_thread *members = supplier->crew->threads.items;
    OWNED int64_t *times = allocate(supplier->crew->threads.count, sizeof *times);
    CLEANUP(table_deinit) TABLE(struct busiest_thread) busiest = {0};
    SUPPLIER_SAMPLES (sample, member, supplier, waits) {
        struct interval work = work_in(supplier, member, sample, waits_hull(waits));
        times[member - members] += work.end - work.start;
    }
    ARRAY_EACH (member, &supplier->crew->threads) {
        struct busiest_thread *most = TABLE_ROW(&busiest, &member->process);
        most->time = max64(most->time, times[member - members]);
    }
    SUPPLIER_SAMPLES (sample, member, supplier, waits) {
        struct interval work = work_in(supplier, member, sample, waits_hull(waits));
        if (work.start < work.end &&
            (supplier->crew->key.process != NONE ||
             times[member - members] >=
                 TABLE_ROW(&busiest, &member->process)->time / LESSER_FACTOR))
            add_work(profile, sample, work, around);
    }
}

/* What a wait is for was begun before it, so each reaches back by its own length. */
void behind_profile(const struct supply *supply, const struct waits *waits,
                    struct host_profile *profile)
{
    CLEANUP(intervals_deinit) struct intervals around = {0};
    ARRAY_EACH (wait, &waits->times.list)
        intervals_add(&around, wait->start - (wait->end - wait->start), wait->end);
    intervals_normalise(&around);
    ARRAY_EACH (supplier, &supply->all)
        add_supplier(profile, supplier, waits, &around);
}

static bool are_one_line(const struct place *a, const struct place *b)
{
    return a->own.file[0] && source_lines_match(a->own, b->own);
}

COMPARE(costliest_first, struct behind_line)
{
    return compare_host_sites(&a->site, &b->site, NULL);
}

/* A crew of several gets through a line's time that many times sooner. */
static void list_lines(struct behind *behind, const struct host_profile *profile, int64_t at_work,
                       struct names *names)
{
    CLEANUP(array_deinit) struct host_sites sites = {0};
    host_sites_gather(profile, (struct share_filter){.by_package = true}, 0, names, &sites);
    int64_t all = 0;
    ARRAY_EACH (site, &sites.all)
        all += site->idle_ns;
    ARRAY_EACH (site, &sites.all) {
        struct behind_line *line = NULL;
        ARRAY_EACH (known, &behind->lines)
            line = are_one_line(&known->site.place, &site->place) ? known : line;
        if (!line) {
            line = ARRAY_PUSH(&behind->lines);
            line->site = *site;
            line->site.idle_ns = 0;
        }
        line->site.idle_ns += site->iterations_ns;
        line->pace += (int64_t)(share_of(site->idle_ns, all) * (double)at_work);
        behind->work += site->iterations_ns;
    }
    ARRAY_SORT(&behind->lines, costliest_first, NULL);
    ARRAY_EACH (share, &profile->shares)
        if (share->key.traits & TRAIT_STEADY) {
            behind->in_files += share->key.activity == ACTIVITY_FILE_READ ? share->idle : 0;
            behind->run_python |= profile->host->samples.stacks[share->key.stack].has_python;
            behind->without_cpu += share->key.activity == ACTIVITY_CPU ? share->idle : 0;
        }
}

struct life {
    uint32_t member; /* a process, or a thread */
    int64_t start, end;
};

struct edge {
    int64_t time, change;
};

COMPARE(in_order_of_time, struct edge)
{
    ORDER_BY(a->time, b->time);
    ORDER_BY(a->change, b->change);
    return 0;
}

static void count_members(struct behind *behind, const struct supplier *chief,
                          const struct waits *waits)
{
    CLEANUP(table_deinit) TABLE(struct life) lives = {0};
    CLEANUP(intervals_deinit) struct intervals settled = {0};
    struct interval hull = waits_hull(waits);
    SUPPLIER_SAMPLES (sample, member, chief, waits) {
        if (!supplier_works_in(chief, sample) || sample->end < hull.start ||
            sample->start > hull.end)
            continue;
        struct life *life =
            TABLE_ROW(&lives, behind->are_processes ? &member->process : &member->thread);
        life->start = life->end ? min64(life->start, sample->start) : sample->start;
        life->end = max64(life->end, sample->end + 1);
        if (sample >= member->settled)
            intervals_add(&settled, member_reach(member, sample).start,
                          member_reach(member, sample).end);
    }
    CLEANUP(array_deinit) ARRAY(struct edge) edges = {0};
    ARRAY_EACH (life, &lives) {
        *ARRAY_PUSH(&edges) = (struct edge){life->start, 1};
        *ARRAY_PUSH(&edges) = (struct edge){life->end, -1};
    }
    ARRAY_SORT(&edges, in_order_of_time, NULL);
    int64_t alive = 0;
    ARRAY_EACH (edge, &edges)
        behind->members = max64(behind->members, alive += edge->change);
    behind->generations = ((int64_t)lives.count + behind->members / 2) / max64(1, behind->members);
    intervals_normalise(&settled);
    behind->starting = behind->waited;
    ARRAY_EACH (wait, &waits->times.list)
        behind->starting -= intervals_overlap(&settled, wait->start, wait->end);
}

static double count_cpus_used(const struct crews *crews, const struct waits *waits)
{
    int64_t running = 0;
    ARRAY_EACH (crew, &crews->all)
        ARRAY_EACH (member, &crew->threads)
            for (const struct sample *sample = member->samples; sample < member->end; sample++)
                if (sample->activity == ACTIVITY_RUNNING || sample->activity == ACTIVITY_GC)
                    running += intervals_overlap(&waits->times, member_reach(member, sample).start,
                                                 member_reach(member, sample).end);
    return share_of(running, intervals_length(&waits->times));
}

void behind_init(struct behind *behind, const struct crews *crews, const struct waits *waits,
                 struct names *names)
{
    *behind = (struct behind){0};
    CLEANUP(supply_deinit) struct supply supply;
    supply_find(&supply, crews, waits);
    if (!supply.all.count)
        return;
    const struct supplier *chief = supply.all.items;
    *behind = (struct behind){.is_guess = supply.is_guess,
                              .are_processes = chief->crew->key.process == NONE,
                              .waited = intervals_length(&waits->times),
                              .cpus = chief->crew->cpu_hundredths / 100.0,
                              .cpus_used = count_cpus_used(crews, waits)};
    CLEANUP(host_profile_deinit) struct host_profile profile = {crews->host};
    behind_profile(&supply, waits, &profile);
    list_lines(behind, &profile,
               intervals_overlap(&chief->work, waits_hull(waits).start, waits_hull(waits).end),
               names);
    count_members(behind, chief, waits);
}

void behind_deinit(struct behind *behind)
{
    array_deinit(&behind->lines);
}
