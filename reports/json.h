/* Results as JSON. docs/json.md and docs/report.schema.json describe it. */
#ifndef GPUGAP_REPORTS_JSON_H
#define GPUGAP_REPORTS_JSON_H

#include "src/base/json_writer.h"
#include "src/result/comparison.h"
#include "src/result/fields.h"

/* The members of an object that is already open. */
void json_put_fields(struct json_writer *writer, const struct field *fields, const void *object);

/* Into an open object. */
void json_put_report(struct json_writer *writer, const struct result *result);

void json_write_report(const struct result *result, FILE *out);
void json_write_gaps(const struct result *result, FILE *out);
void json_write_verdict(const struct verdict *verdict, FILE *out);
void json_write_diff(const struct comparison *comparison, FILE *out);
void json_write_crosscheck(const struct comparison *comparison, FILE *out);

#endif
