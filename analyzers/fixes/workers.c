#include "workers.h"

#include "bottleneck.h"

/* With a larger part of their time spent waiting for a CPU, they already compete for them. */
enum { CROWDED_PART = 5 };
/* A read that blocks also runs in the kernel, on a fast disk for about as long again. */
enum { FILE_PART = 3 };

bool has_workers(const struct draft *draft)
{
    return draft->behind->lines.count > 0;
}

/* Forking and joining are the waiting thread's own time, and no part of the waits for a batch. */
static int64_t restart_time(const struct draft *draft)
{
    return draft->trial->cost.total - (draft->behind->waited - draft->behind->starting);
}

bool workers_restart(const struct draft *draft)
{
    return draft->finding->recurring &&
           (bottleneck_has_purpose(draft, PURPOSE_RESTART) ||
            (draft->behind->generations >= FEWEST_REPEATS && draft->behind->are_processes &&
             is_most_of(restart_time(draft), draft->trial->cost.total)));
}

bool workers_have_slow_line(const struct draft *draft)
{
    const struct behind_line *first = draft->behind->lines.items;
    return has_workers(draft) && first->site.place.own.file[0] &&
           is_most_of(first->site.idle_ns, draft->behind->work);
}

bool workers_wait_for_files(const struct draft *draft)
{
    return has_workers(draft) &&
           draft->behind->in_files > (draft->behind->work - draft->behind->without_cpu) / FILE_PART;
}

static bool workers_compute(const struct draft *draft)
{
    enum host_state state = draft->behind->lines.items[0].site.state;
    return state != STATE_IO && state != STATE_SLEEP;
}

/* Less than half a CPU is left. */
static bool has_all_cpus(const struct behind *behind)
{
    return behind->cpus > 0 && behind->cpus - behind->cpus_used < 0.5;
}

bool workers_lack_cpus(const struct draft *draft)
{
    const struct behind *behind = draft->behind;
    return has_workers(draft) && workers_compute(draft) &&
           (behind->without_cpu > behind->work / CROWDED_PART || has_all_cpus(behind));
}

bool workers_share_gil(const struct draft *draft)
{
    return has_workers(draft) && workers_compute(draft) && !draft->behind->are_processes &&
           draft->behind->run_python;
}

int64_t workers_saving(const struct draft *draft, int64_t whole)
{
    if (workers_restart(draft))
        return (int64_t)(share_of(restart_time(draft), draft->trial->cost.total) * (double)whole);
    return workers_have_slow_line(draft) ? min64(whole, draft->behind->lines.items[0].pace) : whole;
}

static void add_crew(struct text *out, const struct behind *behind)
{
    if (behind->members > 1)
        text_format(out, "%s %s", format_count(behind->members).text,
                    behind->are_processes ? "worker processes" : "threads");
    else
        text_add(out, behind->are_processes ? "another process" : "another thread");
}

static void add_room(struct text *out, const struct draft *draft)
{
    const struct behind *behind = draft->behind;
    if (workers_share_gil(draft))
        text_add(out, ". More threads help only where that code releases the GIL");
    else if (workers_wait_for_files(draft))
        text_format(out,
                    ". That waits for files %s of the time, so more workers help only if the disk "
                    "has more to give",
                    format_share(behind->in_files, behind->work).text);
    else if (workers_lack_cpus(draft) && !has_all_cpus(behind))
        text_format(out, ". More workers would not help: %s of that time is waiting for a CPU",
                    format_share(behind->without_cpu, behind->work).text);
    else if (!workers_compute(draft))
        text_add(out, ". That work mostly waits, so more workers would help without more CPUs");
    else if (behind->cpus > 0)
        text_format(out, ". More workers would %shelp: the run uses %.1f of its %s CPU%s",
                    workers_lack_cpus(draft) ? "not " : "", behind->cpus_used,
                    format_rate(behind->cpus).text, behind->cpus == 1 ? "" : "s");
}

void workers_add_evidence(struct text *out, const struct draft *draft)
{
    const struct behind *behind = draft->behind;
    text_add(out, "The GPU idles for ");
    bottleneck_add_cost(out, draft);
    if (workers_restart(draft)) {
        text_add(out, " while the host waits for input. The workers are started anew again and "
                      "again, which takes ");
        draft_add_time(out, draft, restart_time(draft));
        return;
    }
    text_add(out, behind->is_guess ? " while the host waits, most likely for "
                                   : " while the host waits for ");
    add_crew(out, behind);
    if (workers_have_slow_line(draft))
        text_add(out, ". Most of that work is in one line, and the saving is for mending it");
    add_room(out, draft);
}
