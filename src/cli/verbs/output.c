#include "output.h"

#include <errno.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analyzers/compare/budget.h"
#include "collectors/import/import.h"
#include "src/base/files.h"
#include "src/cli/load/sources.h"
#include "src/cli/terminal.h"
#include "src/result/saved.h"

static struct error *cannot_write(const char *path)
{
    return error_create("cannot write %s: %s; choose a folder that exists and is yours",
                        path ? path : "the output", strerror(errno));
}

static bool starts_as_budget(const char *head)
{
    CLEANUP(budget_deinit) struct budget budget = {0};
    error_destroy(budget_parse(&budget, head, false));
    return budget.rules.count > 0;
}

static bool holds_trace_or_budget(const char *path)
{
    CLEANUP(input_close) struct input input;
    error_destroy(input_open(path, &input));
    return !saved_report_recognises(&input) &&
           (import_recognises(&input) || starts_as_budget(text_string(&input.pending)));
}

struct error *output_open(const char *path, bool replace, struct output *output)
{
    *output = (struct output){.file = stdout};
    if (!path || strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0)
        return NULL;
    struct stat status;
    bool exists = stat(path, &status) == 0;
    output->file = NULL;
    output->path = exists && S_ISREG(status.st_mode) ? realpath(path, NULL) : NULL;
    output->path = output->path ? output->path : copy_string(path);
    if (exists && !S_ISREG(status.st_mode))
        return (output->file = fopen(path, "we")) ? NULL : cannot_write(path);
    if (exists && !replace)
        return error_create("%s exists; choose another name, or pass --force to replace it", path);
    if (exists && access(path, W_OK) != 0)
        return cannot_write(path);
    output->temporary =
        format_string("%.*s.gpugap-%d.tmp", (int)(base_name(output->path) - output->path),
                      output->path, (int)getpid());
    return (output->file = fopen(output->temporary, "we")) ? NULL : cannot_write(path);
}

struct error *output_commit(struct output *output)
{
    if (fflush(output->file) != 0 || ferror(output->file) ||
        (output->temporary && rename(output->temporary, output->path) != 0))
        return cannot_write(output->path);
    free(output->temporary);
    output->temporary = NULL;
    return NULL;
}

void output_close(struct output *output)
{
    if (output->file && output->file != stdout)
        fclose(output->file);
    if (output->temporary)
        unlink(output->temporary);
    free(output->temporary);
    free(output->path);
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
    if (path && is_regular_file(path) && holds_trace_or_budget(path))
        return error_create(
            "%s holds a trace or a budget, which a report never replaces; choose another name",
            path);
    return output_open(path, true, output);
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
