#include "folder.h"

#include "collectors/import/packing.h"
#include "collectors/spool_format.h"
#include "content.h"
#include "file_names.h"
#include "layouts.h"
#include "src/base/names.h"

struct entry {
    const char *path;
    struct content content;
};

/* The files whose names differ only in numbers. */
struct family {
    size_t reports;
    bool is_readable; /* one of them is a trace or a report */
    bool is_stem;     /* of such a family's names, as "rank#" is of "rank#.json" */
};

struct listing {
    const char *folder;
    struct path_list paths;
    ARRAY(struct entry) entries;
    struct names numberings;
    ARRAY(struct family) families; /* by numbering; that of names without numbers stays empty */
    size_t traces, spools, reports, most_reports_alike;
};

static void listing_deinit(struct listing *listing)
{
    path_list_deinit(&listing->paths);
    array_deinit(&listing->entries);
    names_deinit(&listing->numberings);
    array_deinit(&listing->families);
}

void folder_choice_deinit(struct folder_choice *choice)
{
    path_list_deinit(&choice->broken);
    path_list_deinit(&choice->chosen);
    path_list_deinit(&choice->remarks);
}

static struct family *find_family(struct listing *listing, const char *numbering)
{
    uint32_t number = names_add(&listing->numberings, numbering);
    while (listing->families.count <= number)
        ARRAY_PUSH(&listing->families);
    return &listing->families.items[number];
}

static void join_family(struct listing *listing, const char *path, bool is_report)
{
    OWNED char *numbering = numbering_of(path);
    if (!numbering[0])
        return;
    struct family *family = find_family(listing, numbering);
    family->is_readable = true;
    family->reports += is_report;
    if (family->reports > listing->most_reports_alike)
        listing->most_reports_alike = family->reports;
    char *last_number = strrchr(numbering, '#');
    last_number[strcspn(last_number, ".")] = '\0';
    find_family(listing, numbering)->is_stem = true;
}

static struct error *list(struct listing *listing)
{
    TRY(list_folder(listing->folder, &listing->paths));
    ARRAY_EACH (path, &listing->paths.paths) {
        /* The shell has just emptied the file that the output is to go to. */
        if (is_same_file(*path, "/dev/stdout"))
            continue;
        struct content content = content_of(*path);
        *ARRAY_PUSH(&listing->entries) = (struct entry){*path, content};
        listing->traces += content.kind == CONTENT_TRACE;
        listing->spools += content.kind == CONTENT_SPOOL;
        listing->reports += content.kind == CONTENT_REPORT;
        if (content.kind <= CONTENT_REPORT)
            join_family(listing, *path, content.kind == CONTENT_REPORT);
    }
    return NULL;
}

/* Whether it is named as only a trace is, or numbered as the folder's are. */
static bool must_be_trace(struct listing *listing, const char *path, bool is_packed)
{
    OWNED char *numbering = numbering_of(path);
    const struct family *family = find_family(listing, numbering);
    return is_named_as_trace(path) || family->is_readable || (is_packed && family->is_stem);
}

/* An archive whose first member lies beside it has been unpacked there. */
static bool packs_trace(struct listing *listing, const char *path)
{
    CLEANUP(input_close) struct input input;
    error_destroy(input_open(path, &input));
    OWNED char *member = packing_first_member(&input);
    OWNED char *unpacked = format_string("%s/%s", listing->folder, base_name(member));
    return !is_regular_file(unpacked) &&
           (is_named_like_trace(path) || must_be_trace(listing, path, true) ||
            must_be_trace(listing, member, false));
}

static bool is_broken(struct listing *listing, const struct entry *entry)
{
    enum content_kind kind = entry->content.kind;
    if (entry->content.is_packed)
        return packs_trace(listing, entry->path);
    if (kind == CONTENT_UNKNOWN && is_named_like_trace(entry->path))
        return true;
    if (is_folder(entry->path))
        return kind == CONTENT_FOREIGN && strstr(base_name(entry->path), SPOOL_SUFFIX) &&
               is_named_as_trace(entry->path);
    return kind >= CONTENT_FOREIGN && must_be_trace(listing, entry->path, false);
}

/* PyTorch's checkpoints and NumPy's arrays are zip archives too, and need no word. */
static bool needs_remark(const struct entry *entry)
{
    return entry->content.remark &&
           (!entry->content.is_packed || unpacked_length(entry->path) < strlen(entry->path));
}

static void sort_out_rest(struct listing *listing, struct folder_choice *choice)
{
    ARRAY_EACH (entry, &listing->entries)
        if (is_broken(listing, entry))
            *ARRAY_PUSH(&choice->broken.paths) = copy_string(entry->path);
        else if (needs_remark(entry))
            *ARRAY_PUSH(&choice->remarks.paths) =
                format_string("passing over %s, which is %s", entry->path, entry->content.remark);
}

/* Its reader tells of a spool that cannot be read. */
static bool is_of_spools(const struct listing *listing, const struct folder_choice *choice)
{
    ARRAY_EACH (path, &choice->broken.paths)
        if (!ends_with(*path, SPOOL_SUFFIX))
            return false;
    return listing->spools && !listing->traces;
}

/* Saved reports beside traces are made from those, or are baselines, unless they are ranks. */
static struct error *choose_files(const char *folder, struct folder_choice *choice)
{
    CLEANUP(listing_deinit) struct listing listing = {folder};
    TRY(list(&listing));
    sort_out_rest(&listing, choice);
    size_t traces = listing.traces + listing.spools;
    choice->has_traces = traces > 0;
    if (is_of_spools(&listing, choice)) {
        path_list_deinit(&choice->broken);
        *ARRAY_PUSH(&choice->chosen.paths) = copy_string(folder);
        return NULL;
    }
    bool takes_reports = !traces || listing.most_reports_alike > traces;
    if (traces && listing.reports)
        *ARRAY_PUSH(&choice->remarks.paths) =
            format_string("%s holds both traces and saved reports; using the %s", folder,
                          takes_reports ? "reports" : "traces");
    ARRAY_EACH (entry, &listing.entries)
        if (takes_reports ? entry->content.kind == CONTENT_REPORT
                          : entry->content.kind < CONTENT_REPORT)
            *ARRAY_PUSH(&choice->chosen.paths) = copy_string(entry->path);
    return NULL;
}

/* Of the log folder's own files, only one that can be nothing but a trace still stops the reading.
 */
static void prefer_profile(const char *folder, bool is_of_several, struct folder_choice *profile,
                           struct folder_choice *choice)
{
    struct path_list *files = profile->chosen.paths.count ? &profile->chosen : &profile->broken;
    if (is_of_several || choice->chosen.paths.count)
        *ARRAY_PUSH(&profile->remarks.paths) = format_string(
            "%s is a log folder; using its last profile, with %s", folder, files->paths.items[0]);
    ARRAY_EACH (path, &choice->broken.paths)
        if (is_named_as_trace(*path))
            *ARRAY_PUSH(&profile->broken.paths) = copy_string(*path);
        else
            *ARRAY_PUSH(&profile->remarks.paths) =
                format_string("passing over %s, which cannot be read", *path);
    struct folder_choice own = *choice;
    *choice = *profile;
    *profile = own;
}

/* A log folder's last profile goes before a baseline that was saved beside it. */
struct error *folder_choose(const char *folder, struct folder_choice *choice)
{
    TRY(choose_files(folder, choice));
    if (choice->has_traces)
        return NULL;
    CLEANUP(path_list_deinit) struct path_list profiles = {0};
    TRY(list_profiles(folder, &profiles));
    for (size_t i = profiles.paths.count; i-- > 0;) {
        CLEANUP(folder_choice_deinit) struct folder_choice profile = {0};
        TRY(choose_files(profiles.paths.items[i], &profile));
        if (profile.chosen.paths.count || profile.broken.paths.count) {
            prefer_profile(folder, profiles.paths.count > 1, &profile, choice);
            break;
        }
    }
    return NULL;
}
