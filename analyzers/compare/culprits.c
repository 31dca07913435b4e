#include "culprits.h"

#include "site_match.h"
#include "src/result/fields.h"

enum { MOST_CULPRITS = 3 };
#define ROUNDING 1e-6

/* A site of the run, and how many more calls it makes than in the baseline. */
struct suspect {
    const struct site_sum *site;
    double excess;
};

struct suspects {
    ARRAY(struct suspect) all;
};

static int compare_suspects(const void *left, const void *right, const void *context)
{
    const struct suspect *a = left, *b = right;
    if (!((const struct culprit_search *)context)->by_time)
        ORDER_BY(b->excess, a->excess);
    ORDER_BY(b->site->idle, a->site->idle);
    return place_compare(&a->site->place, &b->site->place);
}

static void add_sites(const struct culprit_search *search, const struct suspects *suspects,
                      bool only_grown, struct check *check, struct names *names)
{
    ARRAY_EACH (suspect, &suspects->all) {
        const struct site_sum *site = suspect->site;
        bool counts = only_grown        ? suspect->excess > site->amount / 100 + ROUNDING
                      : search->by_time ? site->idle > 0
                                        : site->amount > ROUNDING;
        if (check->culprits.count == MOST_CULPRITS || !counts ||
            !call_selector_matches(&search->calls, site->api))
            continue;
        struct culprit *culprit = ARRAY_PUSH(&check->culprits);
        *culprit = (struct culprit){names_keep(names, site->api), site->place, only_grown};
        fields_detach(place_fields, &culprit->place, names);
    }
}

/* Less the calls that the budget allows. */
static void sum_sites(const struct culprit_search *search, const struct result *result,
                      struct site_sums *sums)
{
    sums->per_iteration = search->per_iteration;
    sums->by_own_line =
        !search->baseline || (search->baseline->frames.count && search->run->frames.count);
    site_sums_add(sums, result);
    ARRAY_EACH (site, &result->sites) {
        struct site_sum *sum = &sums->all.items[site_sums_find(sums, site)];
        sum->amount -= budget_allowed_at(search->budget, result, site, search->per_iteration) /
                       (double)result->devices.count;
        if (site->count &&
            budget_allowed_at(search->budget, result, site, false) >= (double)site->count)
            sum->idle -= site->idle_ns;
    }
}

void culprits_add(const struct culprit_search *search, struct check *check, struct names *names)
{
    CLEANUP(site_sums_deinit) struct site_sums now = {0};
    CLEANUP(site_sums_deinit) struct site_sums before = {0};
    CLEANUP(array_deinit) struct suspects suspects = {0};
    sum_sites(search, search->run, &now);
    if (search->baseline) {
        sum_sites(search, search->baseline, &before);
        sites_match(&before, &now);
    }
    ARRAY_EACH (site, &now.all) {
        double earlier =
            site->earlier < before.all.count ? before.all.items[site->earlier].amount : 0;
        *ARRAY_PUSH(&suspects.all) = (struct suspect){site, site->amount - earlier};
    }
    ARRAY_SORT(&suspects.all, compare_suspects, search);
    if (search->baseline)
        add_sites(search, &suspects, true, check, names);
    if (check->culprits.count == 0)
        add_sites(search, &suspects, false, check, names);
}
