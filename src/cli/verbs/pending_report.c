#include "pending_report.h"

#include "src/base/files.h"

void pending_report_init(struct pending_report *report)
{
    *report = (struct pending_report){.format = -1};
    loader_init(&report->loader);
}

void pending_report_deinit(struct pending_report *report)
{
    loader_deinit(&report->loader);
    text_deinit(&report->own_path);
    output_close(&report->output);
}

static struct error *report_on(const char *path, bool has_device, void *context)
{
    struct pending_report *report = context;
    /* The one line that says why nothing was recorded is report enough for a terminal. */
    if (!has_device && !report->path && report->format == REPORT_TEXT)
        return NULL;
    return write_report(&report->loader, &(struct words){.list.raw = {&path, 1, 1}}, report->format,
                        &report->output);
}

/* A saved report can be given to the gate, which must learn of the failure. */
static struct error *report_again(const char *path, void *context)
{
    struct pending_report *report = context;
    if (report->format != REPORT_JSON || !report->path || !is_regular_file(report->path))
        return NULL;
    output_close(&report->output);
    report->output = (struct output){0};
    TRY(output_open_report(report->path, &(struct words){0}, &report->output));
    return report_on(path, true, report);
}

struct error *pending_report_open(struct pending_report *report, const char *trace,
                                  struct trace_handler *handler)
{
    if (report->path && trace && strcmp(report->path, trace) == 0)
        return error_create("--report and -o name the same file; -o is for the trace");
    if (report->path) {
        TRY(path_with_variables(report->path, &report->own_path));
        report->path = text_string(&report->own_path);
    }
    report->format = output_format_for(report->format, report->path, REPORT_FORMATS);
    *handler = (struct trace_handler){report_on, report, report_again};
    return output_open_report(report->path, &(struct words){0}, &report->output);
}
