#include "html.h"

#include "escape.h"
#include "html_ranks.h"
#include "html_tracks.h"
#include "json.h"
#include "slow_words.h"

/* Made from reports/page at build time. */
extern const char page_css[], page_html[], format_js[], timeline_js[], flame_js[], job_js[],
    steps_js[], page_js[];

/* The text report's own words, each block with the element that shows it. */
static void put_blocks(struct json_writer *json, const char *key, const struct document *document)
{
    static const char *const elements[] = {
        [BLOCK_TITLE] = "h1",    [BLOCK_HEADING] = "h2", [BLOCK_PARAGRAPH] = "p",
        [BLOCK_ITEM] = "li",     [BLOCK_DETAIL] = "div", [BLOCK_QUOTE] = "div",
        [BLOCK_COMMAND] = "code"};
    json_open_array(json, key);
    ARRAY_EACH (block, &document->blocks) {
        json_open_array(json, NULL);
        json_put_string(json, NULL, elements[block->kind]);
        json_put_string(json, NULL, block->text);
        json_put_string(json, NULL, block->aside);
        json_put_string(json, NULL, block->code);
        json_put_integer(json, NULL, block->finding - 1);
        json_close_array(json);
    }
    json_close_array(json);
}

/* Each is its heading, its number of columns, and its cells. */
static void put_tables(struct json_writer *json, const struct document *document)
{
    json_open_array(json, "tables");
    ARRAY_EACH (block, &document->blocks) {
        if (block->kind != BLOCK_TABLE)
            continue;
        json_open_array(json, NULL);
        json_put_string(json, NULL, block[-1].text);
        json_put_integer(json, NULL, (int64_t)strlen(block->text));
        json_open_array(json, NULL);
        ARRAY_EACH (cell, &block->cells)
            json_put_string(json, NULL, *cell);
        json_close_array(json);
        json_close_array(json);
    }
    json_close_array(json);
}

/* Of one device, or with -1 of the job: its first screen, and the same with all findings. */
static void put_verdict(struct json_writer *json, const char *key, const struct result *result,
                        int64_t device)
{
    json_open_object(json, key);
    for (enum extent_of_report extent = FIRST_SCREEN; extent <= ALL_FINDINGS; extent++) {
        CLEANUP(document_deinit) struct document document = {0};
        struct subject subject = subject_of(&document, result, max64(0, device));
        if (device < 0)
            describe_job_diagnosis(&document, result, extent);
        else
            describe_diagnosis(&subject, extent);
        put_blocks(json, extent == FIRST_SCREEN ? "first" : "all", &document);
    }
    json_close_object(json);
}

static void put_job(struct json_writer *json, const struct result *result)
{
    CLEANUP(document_deinit) struct document tables = {0};
    describe_job_tables(&tables, result);
    json_open_object(json, "job");
    json_put_integer(json, "device", job_chief_device(result));
    put_verdict(json, "verdict", result, -1);
    put_tables(json, &tables);
    json_close_object(json);
    html_put_ranks(json, result);
}

/* By device: its tables of transfers and of slow steps, and what the text says after its causes. */
static void put_details(struct json_writer *json, const struct result *result)
{
    json_open_array(json, "details");
    for (int64_t device = 0; device < (int64_t)result->devices.count; device++) {
        CLEANUP(document_deinit) struct document table = {0}, slow = {0}, extent = {0};
        struct subject subject = subject_of(&table, result, device);
        describe_transfer_table(&subject);
        subject.document = &slow;
        describe_slow_tables(&subject);
        subject.document = &extent;
        if (subject.device->like < 0)
            describe_extent(&subject);
        json_open_object(json, NULL);
        put_tables(json, &table);
        json_open_object(json, "slow");
        put_tables(json, &slow);
        json_close_object(json);
        json_put_string(json, "extent", extent.blocks.count ? extent.blocks.items->text : "");
        json_close_object(json);
    }
    json_close_array(json);
}

static void put_names(struct json_writer *json, const char *key, const struct result *result,
                      void (*add)(struct text *, const struct result *,
                                  const struct device_result *))
{
    json_open_array(json, key);
    ARRAY_EACH (device, &result->devices) {
        TEXT(text);
        add(&text, result, device);
        json_put_string(json, NULL, text.data);
    }
    json_close_array(json);
}

static void put_words(struct json_writer *json, const struct result *result)
{
    put_names(json, "headlines", result, add_headline);
    put_names(json, "deviceNames", result, device_describe);
    put_details(json, result);
    if (is_job(result)) {
        put_job(json, result);
        return;
    }
    json_open_array(json, "verdicts");
    for (int64_t device = 0; device < (int64_t)result->devices.count; device++)
        put_verdict(json, NULL, result, device);
    json_close_array(json);
}

/* Each is its device, start and length, then its idle time by cause. */
static void put_slices(struct json_writer *json, const struct result *result)
{
    json_open_array(json, "slices");
    ARRAY_EACH (slice, &result->slices) {
        json_open_array(json, NULL);
        json_put_integer(json, NULL, slice->device);
        json_put_integer(json, NULL, slice->start_ns);
        json_put_integer(json, NULL, slice->duration_ns);
        for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
            json_put_integer(json, NULL, slice->causes[cause]);
        json_close_array(json);
    }
    json_close_array(json);
}

static void put_steps(struct json_writer *json, const struct result *result)
{
    json_open_array(json, "steps");
    ARRAY_EACH (step, &result->steps) {
        const int64_t row[] = {
            step->device,   step->start_ns, step->duration_ns,      step->first,     step->count,
            step->total_ns, step->slowest,  step->slowest_start_ns, step->slowest_ns};
        json_open_array(json, NULL);
        for (size_t i = 0; i < COUNT_OF(row); i++)
            json_put_integer(json, NULL, row[i]);
        json_close_array(json);
    }
    json_close_array(json);
}

void html_write(const struct result *result, const struct trace *trace, FILE *out)
{
    TEXT(title);
    escape_xml(&title, result->devices.count && result->devices.items[0].program[0]
                           ? result->devices.items[0].program
                           : "report");
    fprintf(out,
            "<!doctype html>\n"
            "<html lang=\"en\">\n"
            "<meta charset=\"utf-8\">\n"
            "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
            "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; img-src "
            "data:; script-src 'unsafe-inline'; style-src 'unsafe-inline'\">\n"
            "<link rel=\"icon\" href=\"data:,\">\n"
            "<title>gpugap: %s</title>\n"
            "<style>\n"
            "%s</style>\n"
            "%s<script type=\"application/json\" id=\"data\">",
            title.data, page_css, page_html);
    struct json_writer json = {.out = out, .in_html = true};
    json_open_object(&json, NULL);
    json_open_object(&json, "report");
    json_put_report(&json, result);
    json_close_object(&json);
    put_words(&json, result);
    put_slices(&json, result);
    put_steps(&json, result);
    if (trace && result->devices.count)
        html_put_tracks(&json, trace, result);
    json_close_object(&json);
    fprintf(out, "</script>\n<script>\n%s%s%s%s%s%s</script>\n</html>\n", format_js, timeline_js,
            flame_js, job_js, steps_js, page_js);
}
