#include "site_match.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <math.h>
#include <strings.h>

#include "src/base/units.h"

/*
 * Look-alikes are told apart by their distance in lines, to which these add for each end of the
 * seam that differs, and for making another number of calls. A seam that the baseline lacks says
 * little: a kernel was added or removed there.
 */
#define FAR 4 /* lines; further is no more unlikely */
#define TIE_BREAK 0.01
#define CLOSE_CALL 0.5
#define OTHER_END 8
#define NEW_END 0.75
#define OTHER_RATE 8
#define OTHER_AVERAGE 2.5 /* without seams, the rates may be of different loops */
#define RATE_FACTOR 1.9

/* Look-alikes whose numbers differ by more are paired in order, which takes linear time. */
enum { MOST_SKIPPED = 64 };

void site_sums_deinit(struct site_sums *sums)
{
    table_deinit(&sums->all);
    table_deinit(&sums->seams);
}

static uint32_t kernel_hash(const struct device_result *device, int64_t kernel)
{
    const char *name = kernel < 0 ? "" : device->kernels.items[kernel].name;
    return (uint32_t)hash_bytes(name, strlen(name));
}

static struct seam_mark mark_of(const struct device_result *device, const struct seam *seam)
{
    return (struct seam_mark){kernel_hash(device, seam->before), kernel_hash(device, seam->after)};
}

static void add_marks(struct site_sum *sum, const struct device_result *device,
                      const struct seam_calls *calls)
{
    const struct seam *seam = &device->seams.items[calls->seam];
    struct seam_mark mark = mark_of(device, seam), *last = &sum->marks[COUNT_OF(sum->marks) - 1],
                     *at = sum->marks;
    while (at < last && (at->before != mark.before || at->after != mark.after))
        at++;
    mark.count =
        calls->count + (at->before == mark.before && at->after == mark.after ? at->count : 0);
    if (mark.count <= at->count)
        return;
    for (; at > sum->marks && at[-1].count < mark.count; at--)
        *at = at[-1];
    *at = mark;
    sum->rate = at == sum->marks ? share_of(mark.count, seam->count) : sum->rate;
}

void site_sums_know_seams(struct site_sums *sums, const struct device_result *device)
{
    ARRAY_EACH (seam, &device->seams) {
        struct seam_mark mark = mark_of(device, seam);
        if (seam->count > 1)
            table_intern(&sums->seams.table, sizeof mark, &mark, offsetof(struct seam_mark, count));
    }
}

uint32_t site_sums_add(struct site_sums *sums, const struct result *result,
                       const struct site_result *site)
{
    struct site_sum key = {.api = site->api, .place = site->place};
    if (!sums->by_own_line)
        key.place.own = nowhere.own;
    struct site_sum *sum =
        table_row(&sums->all.table, sizeof key, &key, offsetof(struct site_sum, count));
    sum->earlier = sum->rival = NONE;
    sum->count += site->count;
    if (!sums->by_seams)
        sum->rate = fmax(sum->rate, site->per_iteration);
    for (size_t i = 0; sums->by_seams && i < site->seams.count; i++)
        add_marks(sum, &result->devices.items[site->device], &site->seams.items[i]);
    return (uint32_t)(sum - sums->all.items);
}

/* How unlike the launches around two sites are: 0 to 1 for each end. */
static double seam_distance(const struct site_sum *a, const struct site_sum *b)
{
    double totals[2] = {0}, shared = 0;
    for (size_t i = 0; i < COUNT_OF(a->marks); i++) {
        totals[0] += (double)a->marks[i].count;
        totals[1] += (double)b->marks[i].count;
    }
    for (size_t end = 0; end < 2 && totals[0] > 0 && totals[1] > 0; end++) {
        double left[COUNT_OF(b->marks)];
        for (size_t j = 0; j < COUNT_OF(left); j++)
            left[j] = (double)b->marks[j].count / totals[1];
        for (const struct seam_mark *mark = a->marks; mark < a->marks + COUNT_OF(a->marks);
             mark++) {
            double own = (double)mark->count / totals[0];
            for (size_t j = 0; j < COUNT_OF(left); j++) {
                bool is_same =
                    end ? mark->after == b->marks[j].after : mark->before == b->marks[j].before;
                double common = is_same ? fmin(own, left[j]) : 0;
                shared += common;
                own -= common;
                left[j] -= common;
            }
        }
    }
    return totals[0] > 0 || totals[1] > 0 ? 2 - shared : 0;
}

/* What two sites must share, from the most to the least. Each pairs those that are still single. */
enum likeness { SAME_SEAM, SAME_CALLER, SAME_CALLEE, SAME_FILE, LIKENESS_COUNT };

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
    if (likeness == SAME_SEAM)
        text_format(out, "%" PRIu32 " %" PRIu32 "\n", site->marks->before, site->marks->after);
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

/* A site with no look-alike on either side, or none in its seam, shows how far the lines around it
 * moved. */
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
    TABLE(uint32_t) new_ends; /* of the seams of sites that the baseline lacks */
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

static bool is_known(const struct matcher *matcher, const struct site_sum *site)
{
    return table_find(&matcher->before->seams.table, sizeof *site->marks, site->marks,
                      offsetof(struct seam_mark, count)) != NONE;
}

/* A kernel added after a call hands the call's seam on to whatever follows the kernel. */
static bool has_new_seam_like(const struct matcher *matcher, const struct entry *entry)
{
    const struct site_sum *site = &matcher->now->all.items[entry->row];
    const uint32_t ends[] = {site->marks->before, site->marks->after};
    return TABLE_FIND(&matcher->new_ends, &ends[0]) != NONE ||
           TABLE_FIND(&matcher->new_ends, &ends[1]) != NONE;
}

static void find_anchors(struct matcher *matcher, enum likeness likeness)
{
    CLEANUP(array_deinit) struct entries entries = {0};
    list_entries(matcher, likeness, &entries);
    for (size_t first = 0, end, counts[2]; first < entries.all.count; first = end) {
        const struct entry *old = &entries.all.items[first];
        end = measure_group(&entries, first, counts);
        if (counts[0] == 1 && counts[1] == 1 &&
            (likeness != SAME_SEAM || !has_new_seam_like(matcher, old + 1)))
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

static double distance(struct matcher *matcher, const struct entry *a, const struct entry *b)
{
    const struct entry *old = a->is_now ? b : a, *new = a->is_now ? a : b;
    const struct site_sum *before = &matcher->before->all.items[old->row],
                          *now = &matcher->now->all.items[new->row];
    double ends = seam_distance(before, now);
    return line_distance(matcher, old, new->line) + (ends > 1 ? OTHER_END * (ends - 1) : 0) +
           fmin(ends, 1) * (is_known(matcher, now) ? OTHER_END : NEW_END) +
           (fmax(now->rate, before->rate) > RATE_FACTOR * fmin(now->rate, before->rate)
                ? (matcher->now->by_seams ? OTHER_RATE : OTHER_AVERAGE)
                : 0);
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
    ARRAY_EACH (site, &now->all)
        if (site->marks->count > 1 && !is_known(&matcher, site)) {
            TABLE_INTERN(&matcher.new_ends, &site->marks->before);
            TABLE_INTERN(&matcher.new_ends, &site->marks->after);
        }
    find_anchors(&matcher, SAME_CALLER);
    if (now->by_seams)
        find_anchors(&matcher, SAME_SEAM);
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
    table_deinit(&matcher.new_ends);
}

bool place_matches(const char *wanted, const struct place *place)
{
    OWNED char *with_line = format_string("%s:%lld", place->file, (long long)place->line);
    OWNED char *as_suffix = format_string("*/%s", wanted);
    const char *candidates[] = {place->file, with_line, place->function, place->via, place->range};
    for (size_t i = 0; i < COUNT_OF(candidates); i++)
        if (candidates[i][0] && (strcasecmp(wanted, candidates[i]) == 0 ||
                                 fnmatch(wanted, candidates[i], FNM_CASEFOLD) == 0 ||
                                 (i < 2 && fnmatch(as_suffix, candidates[i], FNM_CASEFOLD) == 0)))
            return true;
    return false;
}

bool stack_matches(const char *wanted, const struct result *result,
                   const struct stack_result *stack)
{
    ARRAY_EACH (index, &stack->frames) {
        const struct frame_result *frame = &result->frames.items[*index];
        struct place place = nowhere;
        place.file = frame->file;
        place.line = frame->line;
        place.function = frame->function;
        if (place_matches(wanted, &place))
            return true;
    }
    return false;
}
