/* What the libFuzzer targets share. */
#ifndef GPUGAP_TESTS_FUZZ_H
#define GPUGAP_TESTS_FUZZ_H

#include "analyzers/analyze.h"
#include "collectors/import/import.h"
#include "reports/report_words.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Whatever a reader accepts must also analyse, add up, and render. */
static inline void read_and_report(const uint8_t *data, size_t size, const char *format)
{
    CLEANUP(input_close) struct input input;
    CLEANUP(trace_deinit) struct trace trace;
    CLEANUP(result_deinit) struct result result;
    input_open_memory(data, size, &input);
    trace_init(&trace);
    result_init(&result);
    if (strcmp(import_format(&input), format) != 0)
        return;
    struct error *error = import_input(&input, "", (struct import_options){NULL, ALL_TIME}, &trace);
    error_destroy(error ? error
                        : analyze(&trace, &(struct analysis_options)ANALYSIS_DEFAULTS, &result));
    ARRAY_EACH (device, &result.devices) {
        int64_t total = device->busy_ns;
        for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
            total += device->causes[cause];
        int64_t host = device->causes[CAUSE_HOST];
        for (enum host_state state = 0; state < STATE_COUNT; state++)
            host -= device->host_states[state];
        if (total != device->window_ns || host != 0)
            abort();
    }
    static FILE *nowhere_out;
    nowhere_out = nowhere_out ? nowhere_out : fopen("/dev/null", "we");
    CLEANUP(document_deinit) struct document document = {0};
    describe_report(&document, &result, NULL, FIRST_SCREEN);
    document_write_text(&document, false, nowhere_out);
}

#endif
