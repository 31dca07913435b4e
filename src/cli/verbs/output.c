#include "output.h"

#include <errno.h>
#include <inttypes.h>
#include <strings.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analyzers/gate/budget.h"
#include "collectors/import/import.h"
#include "src/base/files.h"
#include "src/base/temporary.h"
#include "src/cli/load/sources.h"
#include "src/cli/terminal.h"
#include "src/result/saved.h"

static struct error *cannot_write(const char *path, int cause)
{
    if (cause == EEXIST)
        return error_create("%s exists; choose another name, or pass --force to replace it", path);
    return error_create("cannot write %s: %s; %s", path ? path : "the output", strerror(cause),
                        write_remedy(cause));
}

static bool starts_as_budget(const char *head)
{
    CLEANUP(budget_deinit) struct budget budget = {0};
    error_destroy(budget_parse(&budget, head, false));
    return budget.rules.count > 0;
}

static struct error *check_report_may_replace(const char *path)
{
    if (!path || !is_regular_file(path))
        return NULL;
    CLEANUP(input_close) struct input input;
    error_destroy(input_open(path, &input));
    if (saved_report_recognises(&input) ||
        !(import_recognises(&input) || starts_as_budget(text_string(&input.pending))))
        return NULL;
    return error_create(
        "%s holds a trace or a budget, which a report never replaces; choose another name", path);
}

/* A pid would not do for its name: containers and hosts that share a folder have the same ones. */
static struct error *open_temporary(const char *path, struct output *output)
{
    uint64_t tag;
    if (getrandom(&tag, sizeof tag, 0) < 0)
        return cannot_write(path, errno);
    output->temporary =
        format_string("%.*s.gpugap-%" PRIx64 ".tmp", (int)(base_name(output->path) - output->path),
                      output->path, tag);
    temporary_add(output->temporary);
    return (output->file = fopen(output->temporary, "wxe")) ? NULL : cannot_write(path, errno);
}

struct error *output_open(const char *path, bool replace, struct output *output)
{
    *output = (struct output){.file = stdout};
    if (!path || strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0)
        return NULL;
    struct stat status;
    bool exists = stat(path, &status) == 0;
    *output = (struct output){.replacing = replace ? REPLACE_ANYTHING : REPLACE_NOTHING};
    output->path = exists && S_ISREG(status.st_mode) ? realpath(path, NULL) : NULL;
    output->path = output->path ? output->path : copy_string(path);
    if (exists && !S_ISREG(status.st_mode))
        return (output->file = fopen(path, "we")) ? NULL : cannot_write(path, errno);
    if (!replace && name_exists(path))
        return cannot_write(path, EEXIST);
    if (exists && access(path, W_OK) != 0)
        return cannot_write(path, errno);
    return open_temporary(path, output);
}

struct error *output_commit(struct output *output)
{
    if (fflush(output->file) != 0 || ferror(output->file))
        return cannot_write(output->path, errno);
    if (!output->temporary)
        return NULL;
    /* A network file system may tell of a full disk only now. */
    FILE *file = output->file;
    output->file = NULL;
    if (fclose(file) != 0)
        return cannot_write(output->path, errno);
    if (output->replacing == REPLACE_REPORT)
        TRY(check_report_may_replace(output->path));
    int cause = file_publish(output->temporary, output->path, output->replacing != REPLACE_NOTHING);
    return cause ? cannot_write(output->path, cause) : NULL;
}

void output_close(struct output *output)
{
    if (output->file && output->file != stdout)
        fclose(output->file);
    temporary_remove(output->temporary);
    release(output->temporary);
    release(output->path);
}

struct error *output_check_apart(const char *path, const struct words *inputs)
{
    if (!path || !is_regular_file(path))
        return NULL;
    ARRAY_EACH (input, &inputs->list)
        if (source_includes(*input, path))
            return error_create("%s is also an input; choose another name with -o", path);
    return NULL;
}

struct error *output_open_report(const char *path, const struct words *inputs,
                                 struct output *output)
{
    *output = (struct output){0};
    TRY(output_check_apart(path, inputs));
    TRY(check_report_may_replace(path));
    TRY(output_open(path, true, output));
    output->replacing = REPLACE_REPORT;
    return NULL;
}

void output_document(struct output *output, struct document *document, bool markdown)
{
    terminal_progress(NULL);
    if (markdown)
        document_write_markdown(document, output->file);
    else
        document_write_text(document, terminal_wants_colour(output->file), output->file);
    document_deinit(document);
}

int output_format_for(int chosen, const char *path, const char *choices)
{
    if (chosen >= 0)
        return chosen;
    const char *suffix = path ? strrchr(base_name(path), '.') : NULL;
    if (!suffix)
        return 0;
    suffix = strcasecmp(suffix, ".md") == 0    ? "markdown"
             : strcasecmp(suffix, ".xml") == 0 ? "junit"
                                               : suffix + 1;
    return choice_index(choices, suffix) > 0 ? choice_index(choices, suffix) : 0;
}
