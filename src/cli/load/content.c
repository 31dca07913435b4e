#include "content.h"

#include <unistd.h>

#include "collectors/import/import.h"
#include "collectors/import/kineto/kineto_event.h"
#include "collectors/import/packing.h"
#include "collectors/import/refusals.h"
#include "collectors/import/spool/spool_list.h"
#include "collectors/import/xla/xla.h"
#include "src/base/files.h"

/* Far more than comes before any trace's events. It keeps a data set from being read to its end. */
#define LONGEST_PREAMBLE (16 << 20)

/* What has been seen of a JSON file so far. */
struct survey {
    struct json_lexer lexer;
    bool starts_as_xla;
    bool has_key, has_schema, has_version, has_devices, has_events, in_summary;
};

static bool is_own_category(const struct json_lexer *lexer)
{
    return json_is(lexer, "gap") || json_is(lexer, "gpu");
}

/* CONTENT_UNKNOWN unless the key that was just read, or its value, decides. */
static enum content_kind see_key(struct survey *survey)
{
    struct json_lexer *lexer = &survey->lexer;
    bool is_outermost = lexer->depth == 1, in_array = lexer->closers[0] == ']';
    if (is_outermost) {
        survey->has_schema |= json_is(lexer, "schema");
        survey->has_version |= json_is(lexer, "schemaVersion");
        survey->has_devices |= json_is(lexer, "deviceProperties");
        survey->has_events |= json_is(lexer, "traceEvents");
        survey->in_summary = json_is(lexer, "trace");
    }
    survey->has_key = true;
    bool in_event = lexer->depth == (in_array ? 2 : 3) && (in_array || survey->has_events);
    survey->has_events |= in_event && json_is(lexer, "ph");
    if (survey->in_summary && json_is(lexer, survey->has_schema ? "source" : "lost_records"))
        return CONTENT_REPORT;
    if (survey->has_events && (survey->has_version || survey->starts_as_xla))
        return CONTENT_TRACE;
    if (!in_event || !json_is(lexer, "cat") || json_value(lexer) != JSON_STRING)
        return CONTENT_UNKNOWN;
    if (kineto_category_of(lexer) != KINETO_IGNORED)
        return CONTENT_TRACE;
    return is_own_category(lexer) ? CONTENT_OTHER : CONTENT_UNKNOWN;
}

static struct content conclude(const struct survey *survey, bool is_whole)
{
    if (is_whole && survey->has_events)
        return (struct content){CONTENT_FOREIGN, "a trace with no event of PyTorch's or XLA's"};
    if (is_whole)
        return (struct content){survey->has_schema ? CONTENT_OTHER : CONTENT_FOREIGN};
    bool has_sign =
        survey->has_schema || survey->has_version || survey->has_devices || survey->has_events;
    if (has_sign)
        return (struct content){CONTENT_UNKNOWN, "cut off or corrupt"};
    return (struct content){survey->has_key ? CONTENT_FOREIGN : CONTENT_UNKNOWN};
}

/* A setting may have any of a trace's keys, and a trace may start with keys of its user's. */
static struct content content_of_json(struct input *input)
{
    struct survey survey = {.starts_as_xla = xla_json_recognises(text_string(&input->pending))};
    struct json_lexer *lexer = &survey.lexer;
    json_lexer_init(lexer, input);
    enum content_kind kind = CONTENT_UNKNOWN;
    enum json_token token;
    do {
        token = json_next(lexer);
        kind = token == JSON_KEY ? see_key(&survey) : kind;
    } while (kind == CONTENT_UNKNOWN && token > JSON_ERROR && lexer->depth > 0 &&
             (survey.has_events || lexer->consumed < LONGEST_PREAMBLE));
    json_lexer_deinit(lexer);
    return kind != CONTENT_UNKNOWN ? (struct content){kind} : conclude(&survey, token > JSON_ERROR);
}

static struct content content_of_database(const char *path)
{
    CLEANUP(database_close) struct database database = {0};
    struct error *error = database_open(path, &database);
    bool is_unreadable = error != NULL;
    error_destroy(error);
    if (is_unreadable)
        return (struct content){CONTENT_UNKNOWN, "a database that cannot be read"};
    if (import_recognises_tables(&database))
        return (struct content){CONTENT_TRACE};
    const struct refusal *refusal = refusal_of_database(&database);
    if (refusal)
        return (struct content){CONTENT_FOREIGN, refusal->what};
    return (struct content){database_number(&database, "SELECT count(*) FROM sqlite_master")
                                ? CONTENT_FOREIGN
                                : CONTENT_UNKNOWN};
}

static bool is_json_scalar(const char *head)
{
    static const char *const words[] = {"null", "true", "false", "NaN", NULL};
    return strspn(head, "\"-0123456789") > 0 || starts_with_any(head, words);
}

static struct content content_of_input(const char *path, struct input *input)
{
    const char *format = import_format(input), *head = text_string(&input->pending);
    const struct packing *packing = format[0] ? NULL : packing_of(input);
    if (packing)
        return (struct content){CONTENT_UNKNOWN, packing->what, true};
    const struct refusal *refusal = refusal_of(input);
    if (refusal)
        return (struct content){CONTENT_FOREIGN, refusal->what};
    if (!format[0])
        return (struct content){is_json_scalar(head) ? CONTENT_FOREIGN : CONTENT_UNKNOWN};
    if (is_among(format, "pytorch|xla-json"))
        return content_of_json(input);
    if (input_is_gzipped(input) && is_among(format, "sqlite|nsys-rep"))
        return (struct content){CONTENT_UNKNOWN, "a gzipped database or report", true};
    if (strcmp(format, "sqlite") == 0)
        return content_of_database(path);
    bool is_spool = strcmp(format, "spool") == 0 && !input_is_gzipped(input);
    return (struct content){is_spool ? CONTENT_SPOOL : CONTENT_TRACE};
}

struct content content_of(const char *path)
{
    if (is_folder(path))
        return (struct content){spool_folder_recognises(path) ? CONTENT_TRACE : CONTENT_FOREIGN};
    if (access(path, F_OK) != 0)
        return (struct content){CONTENT_UNKNOWN, "a link that leads nowhere"};
    /* Opening a pipe would wait for its writer. */
    if (!is_regular_file(path))
        return (struct content){CONTENT_OTHER};
    CLEANUP(input_close) struct input input;
    struct error *error = input_open(path, &input);
    struct content content =
        error ? (struct content){CONTENT_UNKNOWN, "unreadable"} : content_of_input(path, &input);
    error_destroy(error);
    return content;
}
