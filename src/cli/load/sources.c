#include "sources.h"

#include "collectors/import/import.h"
#include "folder.h"
#include "src/cli/terminal.h"
#include "src/trace/store.h"
#include "twins.h"

void sources_deinit(struct sources *sources)
{
    ARRAY_EACH (source, &sources->all)
        array_deinit(&source->paths);
    array_deinit(&sources->all);
    path_list_deinit(&sources->found);
}

struct finds {
    struct words paths;
    TABLE(const char *) broken; /* those of them that cannot be read */
};

static void finds_deinit(struct finds *finds)
{
    words_deinit(&finds->paths);
    table_deinit(&finds->broken);
}

static const char *add_found(const char *path, struct sources *sources, struct finds *finds)
{
    char *kept = *ARRAY_PUSH(&sources->found.paths) = copy_string(path);
    return *ARRAY_PUSH(&finds->paths.list) = kept;
}

/* Broken files come first, so that the error costs no wait. */
static struct error *add_folder(const char *folder, struct sources *sources, struct finds *finds)
{
    CLEANUP(folder_choice_deinit) struct folder_choice choice = {0};
    TRY(folder_choose(folder, &choice));
    ARRAY_EACH (remark, &choice.remarks.paths)
        terminal_say("%s", *remark);
    if (!choice.chosen.paths.count && !choice.broken.paths.count)
        return error_create("%s: the folder holds no trace or saved report; check the path",
                            folder);
    ARRAY_EACH (path, &choice.broken.paths) {
        const char *kept = add_found(*path, sources, finds);
        TABLE_INTERN(&finds->broken, &kept);
    }
    ARRAY_EACH (path, &choice.chosen.paths)
        add_found(*path, sources, finds);
    return NULL;
}

/* The first of them ends the loading, with its reason. */
static void name_more_broken(const struct finds *finds)
{
    size_t count = 0;
    ARRAY_EACH (path, &finds->paths.list)
        if (TABLE_FIND(&finds->broken, path) != NONE && count++ > 0)
            terminal_say("%s should be a trace, and cannot be read", *path);
}

static bool lists_file(const struct path_list *list, const char *file)
{
    ARRAY_EACH (entry, &list->paths)
        if (is_same_file(*entry, file))
            return true;
    return false;
}

bool source_includes(const char *path, const char *file)
{
    if (!is_folder(path))
        return is_same_file(path, file);
    CLEANUP(folder_choice_deinit) struct folder_choice choice = {0};
    error_destroy(folder_choose(path, &choice));
    return lists_file(&choice.chosen, file) || lists_file(&choice.broken, file);
}

/* A GPU that one of our own recordings used, and when. */
struct use {
    size_t source;
    uint32_t gpu; /* its host, its UUID and the rank, interned */
    int64_t start, end;
};

struct uses {
    ARRAY(struct use) all;
    struct names gpus;
};

static bool is_database(const char *path)
{
    if (!is_regular_file(path))
        return false;
    CLEANUP(input_close) struct input input;
    error_destroy(input_open(path, &input));
    return strcmp(import_format(&input), "sqlite") == 0;
}

static void note_uses(const char *path, size_t source, struct uses *uses)
{
    CLEANUP(database_close) struct database database = {0};
    CLEANUP(trace_deinit) struct trace trace;
    trace_init(&trace);
    if (!is_database(path))
        return;
    struct error *error = database_open(path, &database);
    int64_t start, end;
    if (!error && store_recognises(&database) && !(error = store_read(&database, NULL, &trace)) &&
        strcmp(trace_name(&trace, trace.facts.source), "gpugap") == 0 &&
        store_extent(&database, &start, &end))
        ARRAY_EACH (stream, &trace.streams) {
            const struct device *device = &trace.devices.items[stream->device];
            OWNED char *gpu = format_string("%s %s %d", trace_name(&trace, device->host),
                                            trace_name(&trace, device->uuid),
                                            trace.processes.items[stream->process].rank);
            struct use use = {source, names_add(&uses->gpus, gpu), start, end};
            if (device->uuid && !(uses->all.count && ARRAY_LAST(&uses->all)->source == source &&
                                  ARRAY_LAST(&uses->all)->gpu == use.gpu))
                *ARRAY_PUSH(&uses->all) = use;
        }
    /* Loading it will say what is wrong. */
    error_destroy(error);
}

static void join_shared_gpus(struct sources *sources)
{
    struct uses uses = {0};
    for (size_t i = 0; i < sources->all.count; i++)
        note_uses(sources->all.items[i].paths.items[0], i, &uses);
    ARRAY_EACH (later, &uses.all)
        for (const struct use *earlier = uses.all.items; earlier < later; earlier++) {
            size_t into = earlier->source, from = later->source;
            /* The same times are the same recording, given twice. */
            if (into == from || earlier->gpu != later->gpu || earlier->start >= later->end ||
                later->start >= earlier->end || earlier->start == later->start)
                continue;
            ARRAY_EACH (path, &sources->all.items[from].paths)
                *ARRAY_PUSH(&sources->all.items[into].paths) = *path;
            array_deinit(&sources->all.items[from].paths);
            ARRAY_EACH (use, &uses.all)
                use->source = use->source == from ? into : use->source;
        }
    size_t kept = 0;
    ARRAY_EACH (source, &sources->all)
        if (source->paths.count)
            sources->all.items[kept++] = *source;
    sources->all.count = kept;
    array_deinit(&uses.all);
    names_deinit(&uses.gpus);
}

struct error *sources_find(const struct words *paths, struct sources *sources)
{
    CLEANUP(finds_deinit) struct finds finds = {0};
    ARRAY_EACH (path, &paths->list)
        if (is_folder(*path))
            TRY(add_folder(*path, sources, &finds));
        else
            *ARRAY_PUSH(&finds.paths.list) = *path;
    twins_drop(&finds.paths);
    name_more_broken(&finds);
    ARRAY_EACH (path, &finds.paths.list) {
        struct source *source = ARRAY_PUSH(&sources->all);
        *ARRAY_PUSH(&source->paths) = *path;
    }
    if (sources->all.count > 1)
        join_shared_gpus(sources);
    return NULL;
}
