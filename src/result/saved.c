#include "saved.h"

#include <inttypes.h>

#include "older_reports.h"
#include "rank_log.h"
#include "src/base/json_lexer.h"

struct reader {
    struct json_lexer lexer;
    struct names *names;
    const char *bad_field; /* the first that held the wrong kind of value */
};

static const struct field *find_field(const struct field *fields, const char *name, size_t length)
{
    for (const struct field *field = fields; field->type; field++)
        if (field->name[0] == name[0] && strlen(field->name) == length &&
            memcmp(field->name, name, length) == 0)
            return field;
    return NULL;
}

/* A report whose keys were sorted may start with one from a later version. */
bool saved_report_recognises(const struct input *input)
{
    static const char *const own_keys[] = {"\"drains\"", "\"copy_only_ns\"", NULL};
    const char *head = text_string(&input->pending);
    head += strspn(head, " \t\r\n");
    const char *key = *head == '{' ? strchr(head, '"') : NULL;
    return key && (find_field(result_fields, key + 1, strcspn(key + 1, "\"")) ||
                   (contains_any(head, own_keys) && !strstr(head, "\"traceEvents\"")));
}

static int find_label(const struct json_lexer *lexer, const char *const *labels, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (json_is(lexer, labels[i]))
            return (int)i;
    return -1;
}

static const char *keep_text(struct reader *reader)
{
    return names_get(reader->names,
                     names_intern(reader->names, reader->lexer.text, reader->lexer.length));
}

static void read_object(struct reader *reader, const struct field *fields, void *object);

static bool read_array(struct reader *reader, const struct field *field, struct array *array)
{
    for (enum json_token token; json_next_item(&reader->lexer, &token);) {
        if (token != (field->members ? JSON_OBJECT : JSON_STRING))
            return false;
        void *item = array_push(array, field->size);
        if (field->members) {
            fields_init(field->members, item);
            read_object(reader, field->members, item);
        } else {
            *(const char **)item = keep_text(reader);
        }
    }
    return true;
}

static bool read_numbers(struct json_lexer *lexer, const struct field *field, struct array *array)
{
    size_t width = field->size / sizeof(int64_t), count = 0;
    int64_t *row = NULL;
    for (enum json_token token; json_next_item(lexer, &token); count++) {
        row = count % width ? row : array_push(array, field->size);
        if (token != JSON_NUMBER || !json_scaled_integer(lexer, 0, &row[count % width]))
            return false;
    }
    return count % width == 0;
}

static bool read_times(struct json_lexer *lexer, const struct field *field, int64_t *times)
{
    while (json_next_key(lexer)) {
        int label = find_label(lexer, field->labels, field->size);
        int64_t time;
        if (!json_read_integer(lexer, 0, &time))
            return false;
        times[label >= 0 ? (unsigned)label : field->otherwise] += time;
    }
    return true;
}

static bool read_value(struct reader *reader, const struct field *field, void *value)
{
    struct json_lexer *lexer = &reader->lexer;
    enum json_token token = json_value(lexer);
    if (token == JSON_NULL)
        return true;
    switch (field->type) {
    case FIELD_OPTIONAL_REAL:
    case FIELD_REAL: {
        OWNED char *number = format_string("%.*s", (int)lexer->length, lexer->text);
        *(double *)value = strtod(number, NULL);
        return token == JSON_NUMBER;
    }
    case FIELD_BOOL:
        *(bool *)value = token == JSON_TRUE;
        return token == JSON_TRUE || token == JSON_FALSE;
    case FIELD_STRING:
    case FIELD_OPTIONAL_STRING:
        if (token == JSON_STRING)
            *(const char **)value = keep_text(reader);
        return token == JSON_STRING;
    case FIELD_LABEL: {
        int label = token == JSON_STRING ? find_label(lexer, field->labels, field->size) : -1;
        *(unsigned *)value = label < 0 ? field->otherwise : (unsigned)label;
        return token == JSON_STRING;
    }
    case FIELD_TIMES:
        return token == JSON_OBJECT && read_times(lexer, field, value);
    case FIELD_FRAMES:
    case FIELD_NUMBERS:
        return token == JSON_ARRAY && read_numbers(lexer, field, value);
    case FIELD_OPTIONAL_OBJECT:
    case FIELD_OBJECT:
        if (token == JSON_OBJECT)
            read_object(reader, field->members, value);
        return token == JSON_OBJECT;
    case FIELD_ARRAY:
        return token == JSON_ARRAY && read_array(reader, field, value);
    default:
        return token == JSON_NUMBER && json_scaled_integer(lexer, 0, value);
    }
}

static void read_object(struct reader *reader, const struct field *fields, void *object)
{
    struct json_lexer *lexer = &reader->lexer;
    while (!reader->bad_field && json_next_key(lexer)) {
        const struct field *field = find_field(fields, lexer->text, lexer->length);
        field = field ? field : older_field(fields, lexer->text, lexer->length);
        if (!field)
            json_skip(lexer, json_value(lexer));
        else if (!read_value(reader, field, FIELD_AT(void, object, field)) && !reader->bad_field)
            reader->bad_field = field->name;
    }
}

struct index_check {
    int64_t least, count;
    bool failed;
};

static void check_index(int64_t *index, void *context)
{
    struct index_check *check = context;
    check->failed |= *index < check->least || *index >= check->count;
}

static bool is_index(int64_t index, int64_t least, size_t count)
{
    return index >= least && index < (int64_t)count;
}

/* A report may have been stripped of its stacks, to make it smaller. */
static void mend_stripped_sites(struct result *result)
{
    for (size_t i = 0; i < result_site_count(result); i++) {
        struct site_result *site = (struct site_result *)result_site(result, i);
        if (site->stacks.count || !site->loops.count || site->loops.items->stack < 0 ||
            !is_index(site->device, 0, result->devices.count))
            continue;
        site->loops.count = 0;
        if (result->schema == RESULT_SCHEMA)
            site_count_from_sums(site, &result->devices.items[site->device]);
    }
}

static bool loops_are_sound(const struct result *result)
{
    enum { MOST_PHASES = 256 };
    bool sound = true;
    ARRAY_EACH (device, &result->devices) {
        sound &=
            device->phases.count <= MOST_PHASES && device->iterations.outside_ns >= 0 &&
            device->iterations.outside_ns <= INT64_MAX / 4 &&
            (device->main_phase < 0 ||
             (is_index(device->main_phase, 0, device->phases.count) &&
              device->iterations.count > 0 && device->phases.items[device->main_phase].steps > 0));
        ARRAY_EACH (kernel, &device->kernels)
            sound &= is_index(kernel->phase, 0, device->phases.count) && kernel->count > 0;
    }
    for (size_t i = 0; i < result_site_count(result); i++) {
        const struct site_result *site = result_site(result, i);
        ARRAY_EACH (calls, &site->loops)
            sound &= is_index(calls->stack, -1, site->stacks.count) && calls->count >= 0 &&
                     is_index(calls->phase, -1, result->devices.items[site->device].phases.count);
    }
    return sound;
}

static bool job_is_sound(const struct result *result)
{
    const struct job_result *job = &result->job;
    int64_t time;
    return !job->ranks ||
           (result->devices.count && job->ranks > 0 && job->steps >= 0 && job->step_ns >= 0 &&
            !__builtin_mul_overflow(job->step_ns, max64(1, job->steps), &time) &&
            !__builtin_mul_overflow(time, (int64_t)result->devices.count, &time));
}

/* The field whose index points at nothing, or NULL. */
static const char *find_bad_index(struct result *result)
{
    struct index_check devices = {-1, (int64_t)result->devices.count, false},
                       frames = {0, (int64_t)result->frames.count, false};
    fields_each_index(result_fields, result, FIELD_DEVICE, check_index, &devices);
    fields_each_index(result_fields, result, FIELD_FRAMES, check_index, &frames);
    ARRAY_EACH (finding, &result->findings)
        devices.failed |= finding->device < 0;
    ARRAY_EACH (gap, &result->gaps)
        devices.failed |= gap->device < 0;
    for (size_t i = 0; i < result_site_count(result); i++)
        devices.failed |= result_site(result, i)->device < 0;
    ARRAY_EACH (device, &result->devices)
        devices.failed = devices.failed ||
                         (device->like >= 0 && &result->devices.items[device->like] != device &&
                          result->devices.items[device->like].like >= 0);
    ARRAY_EACH (late, &result->job.late)
        devices.failed |= late->device < 0;
    ARRAY_EACH (log, &result->rank_logs)
        if (!rank_log_is_sound(log))
            return "rank_logs";
    if (!job_is_sound(result))
        return "job";
    return devices.failed            ? "device"
           : frames.failed           ? "frames"
           : loops_are_sound(result) ? NULL
                                     : "loops";
}

static void reader_deinit(struct reader *reader)
{
    json_lexer_deinit(&reader->lexer);
}

struct error *saved_report_read(struct input *input, struct result *result)
{
    CLEANUP(reader_deinit) struct reader reader = {.names = &result->names};
    json_lexer_init(&reader.lexer, input);
    result->schema = 0;
    if (json_next(&reader.lexer) == JSON_OBJECT)
        read_object(&reader, result_fields, result);
    TRY(json_take_error(&reader.lexer));
    if (result->schema > RESULT_SCHEMA)
        return error_create("the report has schema %" PRId64
                            ", and this gpugap reads schema %d; upgrade gpugap",
                            result->schema, RESULT_SCHEMA);
    if (reader.lexer.depth > 0 && json_next(&reader.lexer) == JSON_END)
        return error_create(
            "the saved report is cut off; save it again with 'gpugap report --format json'");
    if (result->schema < 1 || (!reader.bad_field && !result->trace.source[0]))
        return error_create("it is JSON, but neither a PyTorch profiler trace nor a gpugap report");
    mend_stripped_sites(result);
    const char *bad = reader.bad_field ? reader.bad_field : find_bad_index(result);
    if (bad)
        return error_create(
            "the saved report has a bad \"%s\"; save it again with 'gpugap report --format json'",
            bad);
    ARRAY_EACH (device, &result->devices)
        device_count_requests(device, -1);
    older_report_upgrade(result);
    return NULL;
}
