#include "json.h"

static void put_array(struct json_writer *writer, const struct field *field,
                      const struct array *array)
{
    json_open_array(writer, field->name);
    for (size_t i = 0; i < array->count; i++) {
        const void *item = (const char *)array->items + i * field->size;
        if (field->type == FIELD_FRAMES || field->type == FIELD_NUMBERS) {
            for (size_t part = 0; part < field->size / sizeof(int64_t); part++)
                json_put_integer(writer, NULL, ((const int64_t *)item)[part]);
            continue;
        }
        if (!field->members) {
            json_put_string(writer, NULL, *(const char *const *)item);
            continue;
        }
        json_open_object(writer, NULL);
        json_put_fields(writer, field->members, item);
        json_close_object(writer);
    }
    json_close_array(writer);
}

static void put_field(struct json_writer *writer, const struct field *field, const void *value)
{
    const int64_t *number = value;
    const char *const *string = value;
    switch (field->type) {
    case FIELD_OPTIONAL_REAL:
    case FIELD_REAL:
        if (field->type == FIELD_OPTIONAL_REAL && *(const double *)value < 0)
            json_put_string(writer, field->name, NULL);
        else
            json_put_real(writer, field->name, *(const double *)value);
        break;
    case FIELD_BOOL:
        json_put_bool(writer, field->name, *(const bool *)value);
        break;
    case FIELD_STRING:
    case FIELD_OPTIONAL_STRING:
        json_put_string(writer, field->name,
                        field->type == FIELD_STRING || **string ? *string : NULL);
        break;
    case FIELD_LABEL:
        json_put_string(writer, field->name, field->labels[*(const unsigned *)value]);
        break;
    case FIELD_TIMES:
        json_open_object(writer, field->name);
        for (size_t i = 0; i < field->size; i++)
            json_put_integer(writer, field->labels[i], number[i]);
        json_close_object(writer);
        break;
    case FIELD_OPTIONAL_OBJECT:
    case FIELD_OBJECT:
        if (field->type == FIELD_OPTIONAL_OBJECT && fields_are_blank(field->members, value)) {
            json_put_string(writer, field->name, NULL);
            break;
        }
        json_open_object(writer, field->name);
        json_put_fields(writer, field->members, value);
        json_close_object(writer);
        break;
    case FIELD_FRAMES:
    case FIELD_NUMBERS:
    case FIELD_ARRAY:
        put_array(writer, field, value);
        break;
    default:
        if (field->type == FIELD_OPTIONAL_SIGNED ? *number == -1
                                                 : field->type != FIELD_INTEGER && *number < 0)
            json_put_string(writer, field->name, NULL);
        else
            json_put_integer(writer, field->name, *number);
    }
}

void json_put_fields(struct json_writer *writer, const struct field *fields, const void *object)
{
    for (const struct field *field = fields; field->type; field++)
        put_field(writer, field, FIELD_AT(const void, object, field));
}

/* One row a line, so that a committed report gives a readable diff. */
static struct json_writer begin(FILE *out)
{
    struct json_writer writer = {.out = out, .indented_levels = 2};
    json_open_object(&writer, NULL);
    return writer;
}

void json_put_report(struct json_writer *writer, const struct result *result)
{
    struct result saved = *result;
    saved.devices.raw = (struct array){0};
    ARRAY_EACH (device, &result->devices) {
        struct device_result *copy = ARRAY_PUSH(&saved.devices);
        *copy = *device;
        copy->phases.raw = (struct array){0};
        ARRAY_EACH (phase, &device->phases)
            *ARRAY_PUSH(&copy->phases) = *phase;
        device_count_requests(copy, 1);
    }
    json_put_fields(writer, result_fields, &saved);
    ARRAY_EACH (copy, &saved.devices)
        array_deinit(&copy->phases);
    array_deinit(&saved.devices);
}

void json_write_report(const struct result *result, FILE *out)
{
    struct json_writer writer = begin(out);
    json_put_report(&writer, result);
    json_close_object(&writer);
}

static struct json_writer begin_with_schema(FILE *out)
{
    struct json_writer writer = begin(out);
    enum { SCHEMA = 1 }; /* of gaps, verdicts and comparisons; a report has its own */
    json_put_integer(&writer, "schema", SCHEMA);
    return writer;
}

void json_write_gaps(const struct result *result, FILE *out)
{
    struct json_writer writer = begin_with_schema(out);
    for (const struct field *field = result_fields; field->type; field++)
        if (field->members == gap_fields || field->members == warning_fields)
            put_field(&writer, field, FIELD_AT(const void, result, field));
    json_close_object(&writer);
}

static void put_strings(struct json_writer *writer, const char *key, const struct array *strings)
{
    put_array(writer, &(struct field){.name = key, .size = sizeof(const char *)}, strings);
}

static void put_outcome(struct json_writer *writer, enum outcome outcome)
{
    json_put_string(writer, "outcome", outcome_name(outcome));
    json_put_bool(writer, "passed", outcome == OUTCOME_PASSED);
}

void json_write_verdict(const struct verdict *verdict, FILE *out)
{
    struct json_writer writer = begin_with_schema(out);
    put_outcome(&writer, verdict->outcome);
    json_open_array(&writer, "checks");
    ARRAY_EACH (check, &verdict->checks) {
        json_open_object(&writer, NULL);
        json_put_string(&writer, "rule", check->rule);
        put_outcome(&writer, check->outcome);
        json_put_real(&writer, "measured", check->measured);
        json_put_real(&writer, "limit", check->limit);
        json_put_string(&writer, "unit", check->unit);
        json_put_string(&writer, "message", check->message);
        json_open_array(&writer, "sites");
        ARRAY_EACH (culprit, &check->culprits) {
            json_open_object(&writer, NULL);
            json_put_string(&writer, "api", culprit->api);
            json_put_fields(&writer, place_fields, &culprit->place);
            json_put_bool(&writer, "new", culprit->is_new);
            json_put_bool(&writer, "gone", culprit->is_gone);
            json_put_bool(&writer, "alternative", culprit->is_other);
            json_close_object(&writer);
        }
        json_close_array(&writer);
        json_close_object(&writer);
    }
    json_close_array(&writer);
    put_strings(&writer, "notes", &verdict->notes.raw);
    put_strings(&writer, "explanations", &verdict->explanations.raw);
    json_close_object(&writer);
}

static void put_side(struct json_writer *writer, const char *key, const struct compared *row,
                     size_t side)
{
    json_open_object(writer, key);
    json_put_integer(writer, "time_ns", row->time[side]);
    if (row->counted)
        json_put_real(writer, "count", row->count[side]);
    if (row->section == SECTION_TRANSFERS)
        json_put_integer(writer, "bytes", row->bytes[side]);
    json_close_object(writer);
}

static void put_sections(struct json_writer *writer, const struct comparison *comparison,
                         const char *const sides[2],
                         void (*put_judgement)(struct json_writer *, const struct compared *))
{
    for (size_t side = 0; side < 2; side++) {
        json_open_object(writer, sides[side]);
        json_put_string(writer, "name", comparison->sides[side]);
        json_put_integer(writer, "runs", (int64_t)comparison->runs[side]);
        json_close_object(writer);
    }
    for (enum section section = 0; section < SECTION_COUNT; section++) {
        json_open_array(writer, section_names[section]);
        ARRAY_EACH (row, &comparison->rows) {
            if (row->section != section)
                continue;
            json_open_object(writer, NULL);
            json_put_string(writer, "name", row->name);
            put_side(writer, sides[0], row, 0);
            put_side(writer, sides[1], row, 1);
            put_judgement(writer, row);
            json_close_object(writer);
        }
        json_close_array(writer);
    }
    put_strings(writer, "notes", &comparison->notes.raw);
    json_close_object(writer);
}

static void put_change(struct json_writer *writer, const struct compared *row)
{
    json_put_integer(writer, "change_ns", row->time[1] - row->time[0]);
    json_put_bool(writer, "within_noise", row->within_noise);
    json_put_bool(writer, "too_few_runs", row->too_few_runs);
}

void json_write_diff(const struct comparison *comparison, FILE *out)
{
    struct json_writer writer = begin_with_schema(out);
    json_put_bool(&writer, "per_iteration", comparison->per_iteration);
    if (comparison->step.time[0]) {
        json_open_object(&writer, "step");
        json_put_integer(&writer, "before_ns", comparison->step.time[0]);
        json_put_integer(&writer, "after_ns", comparison->step.time[1]);
        json_put_bool(&writer, "untraced", comparison->step.is_untraced);
        json_put_bool(&writer, "within_noise", comparison->step.within_noise);
        json_close_object(&writer);
    } else {
        json_put_string(&writer, "step", NULL);
    }
    json_open_array(&writer, "findings");
    ARRAY_EACH (finding, &comparison->findings) {
        json_open_object(&writer, NULL);
        json_put_string(&writer, "fate", fate_names[finding->fate]);
        json_put_string(&writer, "fix", finding->fix);
        json_put_string(&writer, "title", finding->title);
        json_put_string(&writer, "place", finding->place);
        json_put_integer(&writer, "step_saving_low_ns", finding->low);
        json_put_integer(&writer, "step_saving_high_ns", finding->high);
        json_close_object(&writer);
    }
    json_close_array(&writer);
    put_sections(&writer, comparison, (const char *const[]){"before", "after"}, put_change);
}

static void put_match(struct json_writer *writer, const struct compared *row)
{
    json_put_bool(writer, "must_match", row->must_match);
    json_put_bool(writer, "differs", row->differs);
}

void json_write_crosscheck(const struct comparison *comparison, FILE *out)
{
    struct json_writer writer = begin_with_schema(out);
    put_outcome(&writer, comparison->outcome);
    put_strings(&writer, "differences", &comparison->differences.raw);
    put_sections(&writer, comparison, (const char *const[]){"a", "b"}, put_match);
}
