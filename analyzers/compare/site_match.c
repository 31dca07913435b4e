#include "site_match.h"

#include <fnmatch.h>
#include <math.h>
#include <strings.h>

/* Among look-alikes, one that makes as many calls wins over one that is nearer. */
#define SAME_AMOUNT 0.25
#define FAR_AWAY 1e6

enum { KEY_SIZE = offsetof(struct site_sum, amount) };

void site_sums_deinit(struct site_sums *sums)
{
    table_deinit(&sums->all);
}

static struct site_sum key_of(const struct site_sums *sums, const struct site_result *site)
{
    struct site_sum key = {.api = site->api, .place = site->place};
    if (!sums->by_own_line)
        key.place.own = nowhere.own;
    return key;
}

void site_sums_add(struct site_sums *sums, const struct result *result)
{
    ARRAY_EACH (site, &result->sites) {
        struct site_sum key = key_of(sums, site);
        struct site_sum *sum = table_row(&sums->all.table, sizeof key, &key, KEY_SIZE);
        sum->amount += (sums->per_iteration ? site->per_iteration : (double)site->count) /
                       (double)result->devices.count;
        sum->idle += site->idle_ns;
        sum->earlier = NONE;
    }
}

uint32_t site_sums_find(const struct site_sums *sums, const struct site_result *site)
{
    struct site_sum key = key_of(sums, site);
    return table_find(&sums->all.table, sizeof key, &key, KEY_SIZE);
}

static int64_t line_of(const struct site_sum *site)
{
    return place_line(&site->place).line;
}

static bool same_file(const struct site_sum *a, const struct site_sum *b)
{
    return strcmp(base_name(place_line(&a->place).file), base_name(place_line(&b->place).file)) ==
           0;
}

/* An address in a stripped binary shifts as a line does. */
static bool same_function(const char *a, const char *b)
{
    return strcmp(a, b) == 0 || (a[0] == '+' && b[0] == '+');
}

static bool same_but_for_caller(const struct site_sum *a, const struct site_sum *b)
{
    const struct place *one = &a->place, *other = &b->place;
    return strcmp(a->api, b->api) == 0 && strcmp(one->via, other->via) == 0 &&
           strcmp(one->range, other->range) == 0 && same_function(one->function, other->function) &&
           strcmp(base_name(one->file), base_name(other->file)) == 0;
}

static bool same_but_for_line(const struct site_sum *a, const struct site_sum *b)
{
    return same_but_for_caller(a, b) && same_file(a, b) &&
           same_function(place_line(&a->place).function, place_line(&b->place).function);
}

static const struct site_sum *only_twin(const struct site_sum *site, const struct site_sums *among)
{
    const struct site_sum *found = NULL;
    ARRAY_EACH (other, &among->all)
        if (same_but_for_line(site, other)) {
            if (found)
                return NULL;
            found = other;
        }
    return found;
}

struct anchor {
    const struct site_sum *before;
    int64_t shift;
};

/* How far the lines near an old site moved, going by the nearest site that has no look-alike. */
static int64_t shift_near(const struct site_sum *old, const struct anchor *anchors, size_t count)
{
    const struct anchor *nearest = NULL;
    for (const struct anchor *anchor = anchors; anchor < anchors + count; anchor++)
        if (same_file(anchor->before, old) &&
            (!nearest || llabs(line_of(anchor->before) - line_of(old)) <
                             llabs(line_of(nearest->before) - line_of(old))))
            nearest = anchor;
    return nearest ? nearest->shift : 0;
}

static bool claim_nearest(const struct site_sums *before, const struct site_sum *old, int64_t line,
                          bool (*is_alike)(const struct site_sum *, const struct site_sum *),
                          struct site_sums *now)
{
    struct site_sum *best = NULL;
    double best_distance = INFINITY;
    ARRAY_EACH (site, &now->all) {
        if (site->earlier != NONE || !is_alike(old, site))
            continue;
        double distance = fabs((double)(line_of(site) - line)) +
                          (site->place.line != old->place.line && site->place.package[0]) +
                          (fabs(site->amount - old->amount) > SAME_AMOUNT ? FAR_AWAY : 0);
        if (distance < best_distance) {
            best = site;
            best_distance = distance;
        }
    }
    if (best)
        best->earlier = (uint32_t)(old - before->all.items);
    return best != NULL;
}

void sites_match(const struct site_sums *before, struct site_sums *now)
{
    OWNED struct anchor *anchors = allocate(before->all.count, sizeof *anchors);
    OWNED bool *is_matched = allocate(before->all.count, sizeof *is_matched);
    size_t anchor_count = 0;
    ARRAY_EACH (old, &before->all) {
        const struct site_sum *twin = only_twin(old, now);
        if (twin && only_twin(old, before))
            anchors[anchor_count++] = (struct anchor){old, line_of(twin) - line_of(old)};
    }
    ARRAY_EACH (old, &before->all)
        is_matched[old - before->all.items] =
            claim_nearest(before, old, line_of(old) + shift_near(old, anchors, anchor_count),
                          same_but_for_line, now);
    /* The function that calls into a library may have been renamed, or moved. */
    ARRAY_EACH (old, &before->all)
        if (!is_matched[old - before->all.items])
            claim_nearest(before, old, line_of(old), same_but_for_caller, now);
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
