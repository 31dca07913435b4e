#include "csv.h"

#include <inttypes.h>

#include "escape.h"

void csv_write_gaps(const struct result *result, FILE *out)
{
    fputs("device,start_ns,duration_ns,cause,line,file,function,range,after,before,drained_by,"
          "waited_on,reason,calls",
          out);
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        fprintf(out, ",%s_ns", cause_names[cause]);
    fputs(",package,own_file,own_line\n", out);
    ARRAY_EACH (gap, &result->gaps) {
        TEXT(calls);
        ARRAY_EACH (call, &gap->calls)
            text_format(&calls, "%s%s", calls.length ? " " : "", call->api);
        const char *texts[] = {gap->place.file, gap->place.function, gap->place.range,
                               gap->after,      gap->before,         gap->drained_by,
                               gap->waited_on,  gap->reason,         text_string(&calls)};
        TEXT(row);
        text_format(&row, "%" PRId64 ",%" PRId64 ",%" PRId64 ",%s,%" PRId64, gap->device,
                    gap->start_ns, gap->duration_ns, cause_names[gap->cause], gap->place.line);
        for (size_t i = 0; i < COUNT_OF(texts); i++) {
            text_add(&row, ",");
            escape_csv(&row, texts[i]);
        }
        for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
            text_format(&row, ",%" PRId64, gap->causes[cause]);
        text_add(&row, ",");
        escape_csv(&row, gap->place.package);
        text_add(&row, ",");
        escape_csv(&row, gap->place.own.file);
        fprintf(out, "%s,%" PRId64 "\n", row.data, gap->place.own.line);
    }
}
