#include "result.h"

#include <inttypes.h>

#include "fields.h"

void result_init(struct result *result)
{
    *result = (struct result){.schema = RESULT_SCHEMA, .trace.complete = true};
    fields_init(result_fields, result);
}

void result_deinit(struct result *result)
{
    fields_deinit(result_fields, result);
    array_deinit(&result->quotes);
    array_deinit(&result->slices);
    array_deinit(&result->steps);
    array_deinit(&result->collectives);
    names_deinit(&result->names);
}

void result_warn(struct result *result, const char *code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *message = names_vformat(&result->names, format, arguments);
    va_end(arguments);
    struct warning warning = {names_keep(&result->names, code), message};
    ARRAY_EACH (known, &result->warnings)
        if (known->code == warning.code && known->message == warning.message)
            return;
    *ARRAY_PUSH(&result->warnings) = warning;
}

void result_explain(struct result *result, const char *topic, const char *format, ...)
{
    if (!result->explains)
        return;
    va_list arguments;
    va_start(arguments, format);
    const char *text = names_vformat(&result->names, format, arguments);
    va_end(arguments);
    *ARRAY_PUSH(&result->explanations) =
        (struct explanation){(int64_t)result->devices.count - 1, topic, text};
}

bool result_has_warning(const struct result *result, const char *code)
{
    ARRAY_EACH (warning, &result->warnings)
        if (strcmp(warning->code, code) == 0)
            return true;
    return false;
}

static void shift_index(int64_t *index, void *offset)
{
    if (*index >= 0)
        *index += *(const int64_t *)offset;
}

static void merge_summaries(struct result *into, const struct trace_summary *from)
{
    struct trace_summary *summary = &into->trace;
    if (!summary->source[0]) {
        summary->source = names_keep(&into->names, from->source);
        summary->window = names_keep(&into->names, from->window);
        summary->command = names_keep(&into->names, from->command);
        summary->keeps_arguments = from->keeps_arguments;
        summary->window_choice = from->window_choice;
        fields_detach(window_fields, &summary->window_choice, &into->names);
    }
    if (strcmp(summary->source, from->source) != 0)
        summary->source = "mixed";
    if (strcmp(summary->window, from->window) != 0)
        summary->window = "mixed";
    if (from->process.wall_ns > summary->process.wall_ns)
        summary->process = from->process;
    summary->complete = summary->complete && from->complete;
    summary->lost_records += from->lost_records;
    summary->exit_status = max64(summary->exit_status, from->exit_status);
}

void result_merge(struct result *into, const struct result *from)
{
    merge_summaries(into, &from->trace);
    into->remark = into->remark ? into->remark : from->remark;
    int64_t devices = (int64_t)into->devices.count, frames = (int64_t)into->frames.count;
    for (const struct field *field = result_fields; field->type; field++) {
        if (field->type != FIELD_ARRAY || field->members == warning_fields)
            continue;
        const struct array *source = FIELD_AT(const struct array, from, field);
        for (size_t i = 0; i < source->count; i++) {
            void *item = array_push(FIELD_AT(struct array, into, field), field->size);
            memcpy(item, (const char *)source->items + i * field->size, field->size);
            fields_detach(field->members, item, &into->names);
            fields_each_index(field->members, item, FIELD_DEVICE, shift_index, &devices);
            fields_each_index(field->members, item, FIELD_FRAMES, shift_index, &frames);
        }
    }
    ARRAY_EACH (warning, &from->warnings)
        result_warn(into, warning->code, "%s", warning->message);
}

bool window_options_agree(const struct window_choice *a, const struct window_choice *b)
{
    return strcmp(a->range, b->range) == 0 && strcmp(a->step, b->step) == 0 &&
           a->steady == b->steady && a->from_ns == b->from_ns && a->to_ns == b->to_ns &&
           a->ignore_gaps_over_ns == b->ignore_gaps_over_ns;
}

void device_count_requests(struct device_result *device, int sign)
{
    int64_t time = sign * device->requests.idle_ns;
    device->window_ns += time;
    device->idle_ns += time;
    device->causes[CAUSE_HOST] += time;
    device->host_states[STATE_REQUEST] += time;
    ARRAY_EACH (phase, &device->phases)
        phase->idle_ns += sign * phase->request_ns;
}

bool start_up_is_long(int64_t span, int64_t window)
{
    return span < window / 100 * 85;
}

bool steps_stand_for_run(const struct device_result *device)
{
    enum { LEAST_PART = 10 }; /* mending a smaller part could hardly be measured in the whole */
    const struct iteration_summary *steps = &device->iterations;
    return steps->count && (steps->span_ns >= device->window_ns / LEAST_PART ||
                            steps->span_ns - steps->idle_ns >= device->busy_ns / LEAST_PART);
}

bool finding_is_of_iterations(const struct result *result, const struct finding *finding)
{
    const struct device_result *device = &result->devices.items[finding->device];
    return finding->phase >= 0 && finding->phase == device->main_phase && device->iterations.count;
}

bool finding_is_of_span(const struct result *result, const struct finding *finding)
{
    return !result->devices.items[finding->device].iterations.count ||
           finding_is_of_iterations(result, finding);
}

void result_each_line(struct result *result,
                      void (*visit)(struct result *, struct source_line, const void *),
                      const void *context)
{
    ARRAY_EACH (finding, &result->findings)
        ARRAY_EACH (site, &finding->sites) {
            visit(result, place_own_line(&site->place), context);
            ARRAY_EACH (behind, &site->behind)
                visit(result, place_own_line(&behind->place), context);
        }
}

const char *result_quote(const struct result *result, struct source_line line)
{
    ARRAY_EACH (quote, &result->quotes)
        if (source_lines_match(quote->line, line))
            return quote->text;
    return NULL;
}

bool device_is_doubtful(const struct device_result *device)
{
    return device->doubtful_ns > device->window_ns / 10;
}

enum cause largest_cause(const int64_t causes[CAUSE_COUNT])
{
    enum cause largest = 0;
    for (enum cause cause = 1; cause < CAUSE_COUNT; cause++)
        if (causes[cause] > causes[largest])
            largest = cause;
    return largest;
}

void host_site_describe(struct text *out, const struct host_site *site)
{
    size_t start = out->length;
    place_describe_code(out, &site->place);
    text_add(out, out->length > start ? "" : "code with no stack");
    if (site->holder.function[0]) {
        text_add(out, "; held by ");
        source_line_describe(out, site->holder);
    }
    if (site->reason[0])
        text_format(out, "; under %s", site->reason);
}

void ranks_describe(struct text *out, const int64_t *ranks, size_t count, int64_t job_size)
{
    enum { MOST_RUNS = 5 };
    CLEANUP(array_deinit) ARRAY(size_t) starts = {0}; /* of runs; two in a row are none */
    for (size_t i = 0; i < count; i++) {
        bool goes_on = i > 0 && ranks[i - 1] == ranks[i] - 1 &&
                       ((i > 1 && ranks[i - 2] == ranks[i - 1] - 1) ||
                        (i + 1 < count && ranks[i + 1] - 1 == ranks[i]));
        if (!goes_on)
            *ARRAY_PUSH(&starts) = i;
    }
    if (count > 1 && (int64_t)count == job_size) {
        text_format(out, count == 2 ? "both ranks" : "all %zu ranks", count);
    } else if (starts.count > MOST_RUNS) {
        text_format(out, "%zu ranks", count);
    } else {
        text_format(out, "rank%s ", plural((int64_t)count));
        for (size_t run = 0; run < starts.count; run++) {
            size_t first = starts.items[run],
                   last = (run + 1 < starts.count ? starts.items[run + 1] : count) - 1;
            text_add_separator(out, run, starts.count);
            text_format(out, last > first ? "%" PRId64 "-%" PRId64 : "%" PRId64, ranks[first],
                        ranks[last]);
        }
    }
}

void device_describe(struct text *out, const struct result *result,
                     const struct device_result *device)
{
    const struct device_result *first = &result->devices.items[0],
                               *last = ARRAY_LAST(&result->devices);
    if (device->rank >= 0)
        text_format(out, "rank %" PRId64 " ", device->rank);
    else if (device->file)
        text_format(out, "%s ", device->file);
    if (strcmp(first->host, last->host) != 0 && device->host[0])
        text_format(out, "%s ", device->host);
    text_format(out, device->id < 0 ? "GPU unknown" : "GPU %" PRId64, device->id);
}
