#include "site_match.h"

#include <inttypes.h>
#include <math.h>

#include "src/base/units.h"

/*
 * Look-alikes are told apart by their distance in lines, to which the rest add. These weights only
 * choose the line that a failure names, and were set on the programs of tests/property/test_gate.c.
 */
#define FAR 4 /* lines; further is no more unlikely */
#define TIE_BREAK 0.01
#define CLOSE_CALL 0.5
#define OTHER_KERNEL 2 /* a kernel may have been added, or the call moved past one */
#define OTHER_RATE 8
#define RATE_FACTOR 1.9

/* Look-alikes whose numbers differ by more are paired in order, which takes linear time. */
enum { MOST_SKIPPED = 64 };

void site_sums_deinit(struct site_sums *sums)
{
    table_deinit(&sums->all);
}

uint32_t site_sums_add(struct site_sums *sums, const struct device_result *device,
                       const struct site_result *site)
{
    struct site_sum key = {.api = site->api, .place = site->place};
    if (!sums->by_own_line)
        key.place.own = nowhere.own;
    struct site_sum *sum =
        table_row(&sums->all.table, sizeof key, &key, offsetof(struct site_sum, count));
    sum->earlier = sum->rival = NONE;
    sum->after = sum->after ? sum->after : "";
    sum->count += site->count;
    ARRAY_EACH (calls, &site->loops) {
        const struct phase_result *loop =
            calls->phase < 0 || !device ? NULL : &device->phases.items[calls->phase];
        if (loop && share_of(calls->count, loop->steps) > sum->rate) {
            sum->rate = share_of(calls->count, loop->steps);
            sum->density = share_of(calls->count, loop->launches);
            sum->after = calls->after;
        }
    }
    return (uint32_t)(sum - sums->all.items);
}

void site_sums_add_kernels(struct site_sums *sums, const struct device_result *device)
{
    ARRAY_EACH (kernel, &device->kernels)
        if (kernel->own.file[0])
            site_sums_add(
                sums, device,
                &(struct site_result){.api = kernel->name, .place = place_at(kernel->own)});
}

void site_sums_add_hints(struct site_sums *sums, const struct site_rows *hints)
{
    enum { STRAY_PART = 50 };
    int64_t most = 0;
    ARRAY_EACH (site, &hints->all)
        most = max64(most, (*site)->count);
    ARRAY_EACH (site, &hints->all)
        if ((*site)->count >= most / STRAY_PART)
            site_sums_add(sums, NULL, *site);
}

/* What two sites must share, from the most to the least. Each pairs those that are still single. */
enum likeness { SAME_CALLER, SAME_CALLEE, SAME_FILE, LIKENESS_COUNT };

/* An address in a stripped binary shifts as a line does. */
static const char *function_name(const char *function)
{
    return function[0] == '+' ? "+" : function;
}

static void add_traits(struct text *out, const struct site_sum *site, enum likeness likeness)
{
    const struct place *place = &site->place;
    struct source_line line = place_line(place);
    text_format(out, "%s\n%s\n", site->api, place->via);
    if (likeness <= SAME_CALLER)
        text_format(out, "%s\n%" PRId64 "\n", function_name(line.function),
                    place->package[0] && place->own.file[0] ? place->line : 0);
    if (likeness <= SAME_CALLEE)
        text_format(out, "%s\n%s\n%s\n", place->range, function_name(place->function),
                    base_name(place->file));
    if (likeness != SAME_CALLEE)
        text_add(out, base_name(line.file));
}

struct entry {
    uint32_t traits, is_now, row;
    int64_t line;
};

struct entries {
    ARRAY(struct entry) all;
};

COMPARE(compare_entries, struct entry)
{
    ORDER_BY(a->traits, b->traits);
    ORDER_BY(a->is_now, b->is_now);
    ORDER_BY(a->line, b->line);
    return 0;
}

/* A site with no look-alike on either side shows how far the lines around it moved. */
struct anchor {
    uint32_t file;
    int64_t line, shift;
};

COMPARE(compare_anchors, struct anchor)
{
    ORDER_BY(a->file, b->file);
    ORDER_BY(a->line, b->line);
    return 0;
}

struct matcher {
    const struct site_sums *before;
    struct site_sums *now;
    bool *is_taken; /* by row of `before` */
    struct names names;
    ARRAY(struct anchor) anchors;
};

/* The sites that are still single, with look-alikes together: the old ones first, by line. */
static void list_entries(struct matcher *matcher, enum likeness likeness, struct entries *entries)
{
    TEXT(traits);
    for (uint32_t is_now = 0; is_now < 2; is_now++) {
        const struct site_sums *sums = is_now ? matcher->now : matcher->before;
        for (uint32_t row = 0; row < sums->all.count; row++) {
            const struct site_sum *site = &sums->all.items[row];
            if (is_now ? site->earlier != NONE : matcher->is_taken[row])
                continue;
            text_clear(&traits);
            add_traits(&traits, site, likeness);
            *ARRAY_PUSH(&entries->all) = (struct entry){names_add(&matcher->names, traits.data),
                                                        is_now, row, place_line(&site->place).line};
        }
    }
    ARRAY_SORT(&entries->all, compare_entries, NULL);
}

/* The look-alikes from `first` on: `counts[0]` old ones, and then `counts[1]` new ones. */
static size_t measure_group(const struct entries *entries, size_t first, size_t counts[2])
{
    const struct entry *all = entries->all.items;
    size_t end = first;
    for (counts[0] = counts[1] = 0;
         end < entries->all.count && all[end].traits == all[first].traits;)
        counts[all[end++].is_now]++;
    return end;
}

static uint32_t file_of(struct matcher *matcher, const struct entry *old)
{
    return names_add(&matcher->names,
                     base_name(place_line(&matcher->before->all.items[old->row].place).file));
}

static void find_anchors(struct matcher *matcher)
{
    CLEANUP(array_deinit) struct entries entries = {0};
    list_entries(matcher, SAME_CALLER, &entries);
    for (size_t first = 0, end, counts[2]; first < entries.all.count; first = end) {
        const struct entry *old = &entries.all.items[first];
        end = measure_group(&entries, first, counts);
        if (counts[0] == 1 && counts[1] == 1)
            *ARRAY_PUSH(&matcher->anchors) =
                (struct anchor){file_of(matcher, old), old->line, old[1].line - old->line};
    }
}

/* How far a line is from where the anchors above and below the old one put it. */
static double line_distance(struct matcher *matcher, const struct entry *old, int64_t line)
{
    struct anchor own = {file_of(matcher, old), old->line};
    const struct anchor *anchors = matcher->anchors.items, *nearest = NULL;
    int64_t least = INT64_MAX, most = INT64_MIN, shift = line - old->line;
    size_t next = 0;
    SKIP_WHILE(next, matcher->anchors.count, compare_anchors(&anchors[at], &own, NULL) < 0);
    for (size_t i = next ? next - 1 : 0; i <= next && i < matcher->anchors.count; i++) {
        if (anchors[i].file != own.file)
            continue;
        least = min64(least, anchors[i].shift);
        most = max64(most, anchors[i].shift);
        if (!nearest || llabs(anchors[i].line - own.line) < llabs(nearest->line - own.line))
            nearest = &anchors[i];
    }
    int64_t outside = nearest ? max64(0, max64(least - shift, shift - most)) : llabs(shift);
    /* Between two that are as near, it is the lower: a new line pushes an old one down. */
    return fmin((double)outside, FAR) +
           TIE_BREAK * fabs((double)(shift - (nearest ? nearest->shift : 0)) - 0.25);
}

static bool differ(double a, double b)
{
    return fmax(a, b) > RATE_FACTOR * fmin(a, b);
}

static double distance(struct matcher *matcher, const struct entry *a, const struct entry *b)
{
    const struct entry *old = a->is_now ? b : a, *new = a->is_now ? a : b;
    const struct site_sum *before = &matcher->before->all.items[old->row],
                          *now = &matcher->now->all.items[new->row];
    bool is_moved = before->after[0] && strcmp(before->after, now->after) != 0,
         is_retimed = differ(now->rate, before->rate) && differ(now->density, before->density);
    return line_distance(matcher, old, new->line) + is_moved * OTHER_KERNEL +
           is_retimed * OTHER_RATE;
}

static void join(struct matcher *matcher, const struct entry *a, const struct entry *b)
{
    const struct entry *old = a->is_now ? b : a, *new = a->is_now ? a : b;
    matcher->now->all.items[new->row].earlier = old->row;
    matcher->is_taken[old->row] = true;
}

/* Gives each of the few one of the many, in order, at the least distance in all. */
static void align(struct matcher *matcher, const struct entry *few, size_t count,
                  const struct entry *many, size_t spare)
{
    size_t width = (spare > MOST_SKIPPED ? 0 : spare) + 1;
    /* The least cost of the first i + 1, with at most `skipped` of the many left out. */
    OWNED double *costs = allocate(count * width, sizeof *costs);
    for (size_t i = 0; i < count; i++)
        for (size_t skipped = 0; skipped < width; skipped++) {
            double *cost = &costs[i * width + skipped];
            *cost = (i ? *(cost - width) : 0) + distance(matcher, &few[i], &many[i + skipped]);
            *cost = skipped ? fmin(*cost, cost[-1]) : *cost;
        }
    for (size_t i = count, skipped = width - 1; i-- > 0;) {
        while (skipped && costs[i * width + skipped - 1] <= costs[i * width + skipped])
            skipped--;
        join(matcher, &few[i], &many[i + skipped]);
    }
}

/* Notes each new site that is as like the twin of its neighbour as that neighbour is. */
static void find_rivals(struct matcher *matcher, const struct entry *new, size_t count)
{
    struct site_sum *sites = matcher->now->all.items;
    for (size_t i = 0; i + 1 < count; i++) {
        const struct entry *taken = &new[i], *single = &new[i + 1];
        if ((sites[taken->row].earlier == NONE) == (sites[single->row].earlier == NONE))
            continue;
        if (sites[taken->row].earlier == NONE)
            taken++, single--;
        uint32_t earlier = sites[taken->row].earlier;
        struct entry old = {.row = earlier,
                            .line = place_line(&matcher->before->all.items[earlier].place).line};
        if (distance(matcher, &old, single) < distance(matcher, &old, taken) + CLOSE_CALL)
            sites[taken->row].rival = single->row;
    }
}

void sites_match(const struct site_sums *before, struct site_sums *now)
{
    OWNED bool *is_taken = allocate(before->all.count, sizeof *is_taken);
    struct matcher matcher = {before, now, is_taken};
    find_anchors(&matcher);
    ARRAY_SORT(&matcher.anchors, compare_anchors, NULL);
    for (enum likeness likeness = SAME_CALLER; likeness < LIKENESS_COUNT; likeness++) {
        CLEANUP(array_deinit) struct entries entries = {0};
        list_entries(&matcher, likeness, &entries);
        for (size_t first = 0, end, counts[2]; first < entries.all.count; first = end) {
            end = measure_group(&entries, first, counts);
            const struct entry *old = &entries.all.items[first], *new = old + counts[0];
            if (counts[0] <= counts[1])
                align(&matcher, old, counts[0], new, counts[1] - counts[0]);
            else
                align(&matcher, new, counts[1], old, counts[0] - counts[1]);
            find_rivals(&matcher, new, counts[1]);
        }
    }
    names_deinit(&matcher.names);
    array_deinit(&matcher.anchors);
}
