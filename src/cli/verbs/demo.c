#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "demo_lessons.h"
#include "output.h"
#include "src/base/files.h"
#include "src/base/progress.h"
#include "src/cli/installation.h"
#include "src/cli/load/load.h"
#include "src/cli/load/quotes.h"
#include "src/cli/record/recording.h"
#include "src/cli/terminal.h"
#include "src/cli/verb.h"

struct demo {
    const struct workload *workload;
    char *variants;
    char *program; /* NULL: the bundled recordings are used */
    char *scratch, *bundled;
    const char *folder; /* of the traces */
    int64_t size;
    ARRAY(struct specimen) specimens;
};

static void demo_deinit(struct demo *demo)
{
    ARRAY_EACH (specimen, &demo->specimens) {
        trace_deinit(&specimen->trace);
        result_deinit(&specimen->result);
    }
    array_deinit(&demo->specimens);
    scratch_folder_destroy(&demo->scratch);
    release(demo->variants);
    release(demo->program);
    release(demo->bundled);
}

static struct error *record_variant(const struct demo *demo, const char *variant, const char *path)
{
    OWNED char *size = demo->size > 0 ? format_string("%" PRId64, demo->size) : NULL;
    struct recorder recorder;
    recorder_init(&recorder);
    recorder.output = path;
    recorder.quiet = true;
    recorder.program_output = open("/dev/null", O_WRONLY | O_CLOEXEC);
    int status = 0;
    terminal_progress(variant);
    progress_update(0, 0);
    struct error *error =
        recorder_run(&recorder, (char *[]){demo->program, (char *)variant, size, NULL}, &status);
    close(recorder.program_output);
    if (!error && status != 0)
        return error_create("%s %s failed with status %d; run 'gpugap doctor', or pass --recorded",
                            demo->workload->name, variant, status);
    return error;
}

static struct error *add_specimen(struct demo *demo, const char *variant)
{
    OWNED char *path = format_string("%s/%s.gpugap", demo->folder, variant);
    if (demo->program)
        TRY(record_variant(demo, variant, path));
    struct specimen *specimen = ARRAY_PUSH(&demo->specimens);
    specimen->name = variant;
    trace_init(&specimen->trace);
    result_init(&specimen->result);
    CLEANUP(loader_deinit) struct loader loader;
    loader_init(&loader);
    loader.analysis.window.range = "measure";
    TRY(load_trace(&loader, path, &specimen->trace));
    TRY(loader_analyze(&loader, &specimen->trace, &specimen->result));
    quotes_load(&specimen->result);
    return specimen->result.devices.count
               ? NULL
               : error_create("nothing was recorded; run 'gpugap doctor', or pass --recorded");
}

/* Returns why the bundled recordings are used, or NULL if the workload is to run. */
static const char *choose_source(struct demo *demo, bool recorded)
{
    if (recorded)
        return "--recorded was given";
    struct gpu_probe probe = probe_gpu();
    if (probe.device_count == 0)
        return "There is no GPU here";
    if (probe.cupti_version == 0)
        return "CUPTI was not found (see 'gpugap doctor')";
    OWNED char *name = format_string("workloads/%s", demo->workload->name);
    demo->program = installation_find(name);
    return demo->program ? NULL : "This gpugap was built without nvcc";
}

static struct error *choose_folder(struct demo *demo, const char *keep)
{
    if (demo->program) {
        if (!keep)
            TRY(scratch_folder_create(&demo->scratch));
        else if (mkdir(keep, 0777) != 0 && errno != EEXIST)
            return error_create("cannot make %s: %s; give --keep a folder of yours", keep,
                                strerror(errno));
        demo->folder = keep ? keep : demo->scratch;
        return NULL;
    }
    if (keep || demo->size > 0)
        return error_create(
            "--keep and --size need a live run, which is not possible here; see 'gpugap doctor'");
    OWNED char *name = format_string("recordings/%s", demo->workload->name);
    demo->folder = demo->bundled = installation_find(name);
    return demo->bundled ? NULL
                         : error_create("the bundled %s are missing; reinstall gpugap", name);
}

static struct error *find_workload(const char *name, const struct workload **found)
{
    TEXT(known);
    for (size_t i = 0; i < workload_count; i++) {
        if (strcmp(workloads[i].name, name) == 0) {
            *found = &workloads[i];
            return NULL;
        }
        text_add_separator(&known, i, workload_count);
        text_add(&known, workloads[i].name);
    }
    return error_create("no workload '%s'; there are %s", name, known.data);
}

static struct error *show(struct demo *demo, bool recorded, const char *keep,
                          struct document *document)
{
    const char *excuse = choose_source(demo, recorded);
    TRY(choose_folder(demo, keep));
    demo->variants = copy_string(demo->workload->variants);
    for (char *rest = demo->variants; rest;)
        TRY(add_specimen(demo, strsep(&rest, " ")));
    const char *gpu = demo->specimens.items[0].result.devices.items[0].name;
    if (excuse)
        document_add(document, BLOCK_PARAGRAPH,
                     "%s, so this is the bundled recording of %s, from an %s.", excuse,
                     demo->workload->name, gpu);
    else
        document_add(document, BLOCK_PARAGRAPH, "This is a live run of %s, on this machine's %s.",
                     demo->workload->name, gpu);
    TRY(demo->workload->teach(document, demo->specimens.items, demo->specimens.count));
    document_add(document, BLOCK_HEADING, "Next");
    document_add(document, BLOCK_COMMAND, "gpugap demo --list");
    document_add(document, BLOCK_COMMAND, "gpugap run -- ./your_program");
    return NULL;
}

static struct error *run(struct command_line *line, int *status)
{
    (void)status;
    CLEANUP(demo_deinit) struct demo demo = {0};
    bool list = false, recorded = false;
    const char *keep = NULL;
    const struct option options[] = {
        {OPTION_FLAG, "list", &list, NULL, "list the workloads"},
        {OPTION_FLAG, "recorded", &recorded, NULL, "use the bundled recordings, even with a GPU"},
        {OPTION_COUNT, "size", &demo.size, "N", "the workload's size: elements, or steps"},
        {OPTION_TEXT, "keep", &keep, "FOLDER", "keep the new traces in this folder"},
        {0}};
    PARSE_OPTIONS(line, options);
    if (line->operands.list.count > 1 || line->command)
        return usage_error(line, "demo takes one workload");
    CLEANUP(document_deinit) struct document document = {0};
    if (list) {
        document_table(&document, "ll", "workload|shows");
        for (size_t i = 0; i < workload_count; i++)
            document_row(&document, workloads[i].name, workloads[i].about);
    } else {
        TRY(find_workload(line->operands.list.count ? line->operands.list.items[0]
                                                    : workloads[0].name,
                          &demo.workload));
        TRY(show(&demo, recorded, keep, &document));
    }
    CLEANUP(output_close) struct output output = {.file = stdout};
    output_document(&output, &document, false);
    return output_commit(&output);
}

const struct verb demo_verb = {
    "demo",
    "run a bundled workload before and after its fix",
    "[OPTIONS] [WORKLOAD]",
    "Records the variants of a bundled workload, and shows them side by side. With no\n"
    "GPU it uses real recordings that come with gpugap, and says so.",
    "gpugap demo\ngpugap demo --list\ngpugap demo struct-sort --size 1000000 --keep .",
    STATUS_USAGE,
    run};
