/*
 * The result's structs as data, in the order of the JSON report. Writing, reading, copying and
 * releasing a result all go by this one description.
 */
#ifndef GPUGAP_RESULT_FIELDS_H
#define GPUGAP_RESULT_FIELDS_H

#include "result.h"

enum field_type {
    FIELD_END,
    FIELD_INTEGER,
    FIELD_OPTIONAL_INTEGER, /* -1 is null */
    FIELD_OPTIONAL_SIGNED,  /* likewise, and it may be less */
    FIELD_DEVICE,           /* an index into `devices`; -1 is null */
    FIELD_REAL,
    FIELD_OPTIONAL_REAL, /* -1 is null */
    FIELD_BOOL,
    FIELD_STRING,
    FIELD_OPTIONAL_STRING, /* "" is null */
    FIELD_LABEL,   /* an enumeration, by name; one from a later version reads as `otherwise` */
    FIELD_TIMES,   /* one for each label; those from a later version are added to `otherwise` */
    FIELD_FRAMES,  /* an array of indexes into `frames` */
    FIELD_NUMBERS, /* an array of integers, or of rows of them, which is written flat */
    FIELD_OBJECT,
    FIELD_OPTIONAL_OBJECT, /* null if all its members are null, empty, false or 0 */
    FIELD_ARRAY,           /* of objects; or of strings, if it has no `members` */
};

struct field {
    const char *name;
    enum field_type type;
    unsigned otherwise;
    size_t offset;
    const struct field *members;
    const char *const *labels;
    size_t size; /* of an array's item; or the number of labels */
};

extern const struct field result_fields[], finding_site_fields[], gap_fields[], warning_fields[],
    place_fields[], window_fields[], site_fields[], finding_fields[], job_fields[], log_fields[];

#define FIELD_AT(type, object, field) ((type *)((char *)(object) + (field)->offset))

/* Gives every field of a zeroed object the value that means "nothing". */
void fields_init(const struct field *fields, void *object);
void fields_deinit(const struct field *fields, void *object);

/* Makes a shallow copy deep, with its strings in `names`. */
void fields_detach(const struct field *fields, void *object, struct names *names);

/* Calls `visit` on each index, however deep, in fields of `type`: FIELD_DEVICE or FIELD_FRAMES. */
void fields_each_index(const struct field *fields, void *object, enum field_type type,
                       void (*visit)(int64_t *index, void *context), void *context);

bool fields_are_blank(const struct field *fields, const void *object);

#endif
