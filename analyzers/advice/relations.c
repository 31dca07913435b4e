#include "relations.h"

#include "advice.h"
#include "src/trace/packages.h"

static bool waits_in_library_at(const struct finding *waits, struct source_line line)
{
    ARRAY_EACH (site, &waits->sites)
        if (site->place.package[0] && !is_internal_package(site->place.package) && line.file[0] &&
            source_lines_match(site->place.own, line))
            return true;
    return false;
}

/* A library's option that spares a read-back often spares the launches that lead up to it too. */
static void widen_by_launches(struct finding *waits, const struct finding *launches)
{
    int64_t more = 0;
    ARRAY_EACH (site, &launches->sites)
        more += waits_in_library_at(waits, site->place.own) ? site->saving_ns : 0;
    waits->saving_high_ns += more;
}

/* Host code can overlap the GPU's work only once the host stops waiting for that. */
static void put_waits_first(struct finding *first, const struct finding *end)
{
    enum { NEARLY_PERCENT = 80 };
    for (struct finding *host = first; host < end; host++)
        for (const struct finding *waits = first; waits < end; waits++)
            if (strcmp(host->fix, "overlap-host-work") == 0 &&
                strcmp(waits->fix, "remove-sync") == 0 && !host->after[0] && host->recurring &&
                waits->recurring && host->phase == waits->phase &&
                likely_saving(waits) >= likely_saving(host) / 100 * NEARLY_PERCENT)
                host->after = waits->fix;
}

void relate_findings(struct result *result, size_t first)
{
    struct finding *end = result->findings.items + result->findings.count;
    put_waits_first(result->findings.items + first, end);
    for (struct finding *launches = result->findings.items + first; launches < end; launches++)
        for (struct finding *other = result->findings.items + first; other < end; other++) {
            if (!is_among(launches->fix, "use-graph|batch-operations") || !other->recurring ||
                other->phase != launches->phase)
                continue;
            if (advice_is_for_launches(other)) {
                other->same_as = launches->fix;
                launches->saving_high_ns = max64(launches->saving_high_ns, other->saving_high_ns);
            } else if (strcmp(other->fix, launches->after) == 0) {
                widen_by_launches(other, launches);
            }
        }
}
