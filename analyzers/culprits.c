#include "culprits.h"

#include <math.h>

#include "src/base/table.h"
#include "src/result/fields.h"

enum { MOST_CULPRITS = 3 };

/* One call at one place, summed over devices. */
struct site_sum {
    const char *api;
    struct place place;
    double amount, excess;
    int64_t idle;
    bool matched;
};

struct site_sums {
    TABLE(struct site_sum) all;
};

static void sum_sites(const struct culprit_search *search, const struct result *result,
                      struct site_sums *sums)
{
    ARRAY_EACH (site, &result->sites) {
        struct site_sum key = {.api = site->api, .place = site->place};
        struct site_sum *sum =
            table_row(&sums->all.table, sizeof key, &key, offsetof(struct site_sum, amount));
        sum->amount += (search->per_iteration ? site->per_iteration : (double)site->count) /
                       (double)result->devices.count;
        sum->excess = sum->amount;
        sum->idle += site->idle_ns;
    }
}

static bool same_file(const struct site_sum *a, const struct site_sum *b)
{
    return strcmp(base_name(a->place.file), base_name(b->place.file)) == 0;
}

/* An address in a stripped binary shifts as a line does. */
static bool same_but_for_line(const struct site_sum *a, const struct site_sum *b)
{
    return strcmp(a->api, b->api) == 0 && same_file(a, b) &&
           strcmp(a->place.via, b->place.via) == 0 && strcmp(a->place.range, b->place.range) == 0 &&
           (strcmp(a->place.function, b->place.function) == 0 ||
            (a->place.function[0] == '+' && b->place.function[0] == '+'));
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
            (!nearest || llabs(anchor->before->place.line - old->place.line) <
                             llabs(nearest->before->place.line - old->place.line)))
            nearest = anchor;
    return nearest ? nearest->shift : 0;
}

static void match_sites(const struct site_sums *before, struct site_sums *now)
{
    OWNED struct anchor *anchors = allocate(before->all.count, sizeof *anchors);
    size_t anchor_count = 0;
    ARRAY_EACH (old, &before->all) {
        const struct site_sum *twin = only_twin(old, now);
        if (twin && only_twin(old, before))
            anchors[anchor_count++] = (struct anchor){old, twin->place.line - old->place.line};
    }
    ARRAY_EACH (old, &before->all) {
        int64_t line = old->place.line + shift_near(old, anchors, anchor_count);
        struct site_sum *best = NULL;
        double best_distance = INFINITY;
        ARRAY_EACH (site, &now->all) {
            if (site->matched || !same_but_for_line(old, site))
                continue;
            double distance = fabs((double)(site->place.line - line)) +
                              (fabs(site->amount - old->amount) > 0.25 ? 1e6 : 0);
            if (distance < best_distance) {
                best = site;
                best_distance = distance;
            }
        }
        if (best) {
            best->matched = true;
            best->excess -= old->amount;
        }
    }
}

static int compare_sums(const void *left, const void *right, const void *context)
{
    const struct site_sum *a = left, *b = right;
    if (!((const struct culprit_search *)context)->by_time)
        ORDER_BY(b->excess, a->excess);
    ORDER_BY(b->idle, a->idle);
    return place_compare(&a->place, &b->place);
}

static void add_sites(const struct culprit_search *search, const struct site_sums *now,
                      bool only_grown, struct check *check, struct names *names)
{
    ARRAY_EACH (site, &now->all) {
        bool counts = only_grown        ? site->excess > site->amount / 100 + 1e-9
                      : search->by_time ? site->idle > 0
                                        : site->amount > 0;
        if (check->culprits.count == MOST_CULPRITS || !counts ||
            !call_selector_matches(&search->calls, site->api) ||
            budget_allows(search->budget, site->api, &site->place))
            continue;
        struct culprit *culprit = ARRAY_PUSH(&check->culprits);
        *culprit = (struct culprit){names_keep(names, site->api), site->place, only_grown};
        fields_detach(place_fields, &culprit->place, names);
    }
}

void culprits_add(const struct culprit_search *search, struct check *check, struct names *names)
{
    CLEANUP(table_deinit) struct site_sums now = {0};
    CLEANUP(table_deinit) struct site_sums before = {0};
    sum_sites(search, search->run, &now);
    if (search->baseline) {
        sum_sites(search, search->baseline, &before);
        match_sites(&before, &now);
    }
    ARRAY_SORT(&now.all, compare_sums, search);
    if (search->baseline)
        add_sites(search, &now, true, check, names);
    if (check->culprits.count == 0)
        add_sites(search, &now, false, check, names);
}
