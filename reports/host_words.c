/* describe_host_code: by the lines that samples name, or else by the calls on either side. */
#include "report_words.h"
#include "src/base/units.h"

enum {
    SITE_ROWS = 8,
    LOOP_ROWS = 6, /* of those */
    CALL_ROWS = 3,
    LEAST_SITE_PART = 50, /* of the host's time */
    LEAST_PART = 20,      /* of the idle time */
};

static void describe_states(struct document *document, const struct device_result *device,
                            int64_t samples)
{
    int64_t left[STATE_COUNT];
    memcpy(left, device->host_states, sizeof left);
    TEXT(text);
    for (;;) {
        enum host_state most = 0;
        for (enum host_state state = 1; state < STATE_COUNT; state++)
            most = left[state] > left[most] ? state : most;
        if (left[most] <= device->causes[CAUSE_HOST] / 200)
            break;
        text_format(&text, "%s%s %s", text.length ? ", " : "", state_names[most],
                    format_share(left[most], device->causes[CAUSE_HOST]).text);
        left[most] = 0;
    }
    if (device->host_states[STATE_UNSEEN] == device->causes[CAUSE_HOST])
        document_add(document, BLOCK_PARAGRAPH,
                     "The trace shows where the host was, but not whether it ran or waited.");
    else
        document_add(document, BLOCK_PARAGRAPH, "By state, from %s sample%s: %s.",
                     format_count(samples).text, plural(samples), text_string(&text));
    if (device->cpu_wait_ns > device->host_states[STATE_CPU] + device->idle_ns / LEAST_PART)
        document_add(document, BLOCK_PARAGRAPH,
                     "With its calls, the launching thread had no CPU for %s of the idle time.",
                     format_time(device->cpu_wait_ns).text);
}

COMPARE(most_in_iterations, struct host_site)
{
    ORDER_BY(b->iterations_ns, a->iterations_ns);
    return compare_host_sites(a, b, NULL);
}

static void add_site(struct document *document, const struct host_site *site,
                     const struct iteration_summary *steps)
{
    TEXT(where);
    host_site_describe(&where, site);
    document_row(document, format_time(site->idle_ns).text,
                 !steps->count         ? ""
                 : site->iterations_ns ? format_time(idle_a_step(steps, site->iterations_ns)).text
                                       : "outside",
                 state_names[site->state], where.data);
}

/* A long start-up would crowd the loop out, so the loop's rows come first. */
static bool describe_sites(struct document *document, const struct result *result, int64_t index)
{
    const struct device_result *device = &result->devices.items[index];
    int64_t iterations = device->iterations.count, sampled = 0, samples = 0;
    CLEANUP(array_deinit) ARRAY(struct host_site) sites = {0};
    ARRAY_EACH (site, &result->host_sites)
        if (site->device == index) {
            *ARRAY_PUSH(&sites) = *site;
            sampled += site->samples ? site->idle_ns : 0;
            samples += site->samples;
        }
    if (!sampled || sampled < device->causes[CAUSE_HOST] / LEAST_PART)
        return false;
    document_add(document, BLOCK_HEADING, "Host code");
    document_table(document, "rrlw", iterations ? "idle|a step|state|where" : "idle||state|where");
    ARRAY_SORT(&sites, most_in_iterations, NULL);
    size_t count = 0;
    while (count < sites.count && count < LOOP_ROWS &&
           sites.items[count].iterations_ns > device->iterations.idle_ns / LEAST_SITE_PART)
        add_site(document, &sites.items[count++], &device->iterations);
    sort_items(sites.items + count, sites.count - count, sizeof *sites.items, compare_host_sites,
               NULL);
    while (count < sites.count && count < SITE_ROWS &&
           (!count || sites.items[count].idle_ns >= device->causes[CAUSE_HOST] / LEAST_SITE_PART))
        add_site(document, &sites.items[count++], &device->iterations);
    describe_states(document, device, samples);
    return true;
}

static void describe_between_calls(struct document *document, const struct result *result,
                                   int64_t index)
{
    size_t count = 0;
    ARRAY_EACH (host, &result->host_code) {
        if (host->device != index || count == CALL_ROWS ||
            host->idle_ns * LEAST_PART < result->devices.items[index].idle_ns)
            continue;
        if (count++ == 0) {
            document_add(document, BLOCK_HEADING, "Host code");
            document_table(document, "rrl", "idle|count|where");
        }
        TEXT(where);
        text_format(&where, "%s to %s", host->after[0] ? host->after : "start",
                    host->before[0] ? host->before : "end");
        if (host->waited_on[0])
            text_format(&where, ", waiting on %s", host->waited_on);
        if (host->range[0])
            text_format(&where, ", in \"%s\"", host->range);
        document_row(document, format_time(host->idle_ns).text, format_count(host->count).text,
                     where.data);
    }
}

void describe_host_code(struct document *document, const struct result *result, int64_t device)
{
    const struct device_result *found = &result->devices.items[device];
    if (found->causes[CAUSE_HOST] >= found->idle_ns / LEAST_PART &&
        !describe_sites(document, result, device))
        describe_between_calls(document, result, device);
}
