#include "github.h"

#include "escape.h"

static void write_annotation(const struct check *check, const struct culprit *culprit, FILE *out)
{
    TEXT(line);
    TEXT(message);
    text_add(&line, "::error ");
    text_format(&message, "%s: %s", check->rule, check->message);
    struct source_line at = place_own_line(culprit ? &culprit->place : &nowhere);
    if (at.file[0]) {
        text_add(&line, "file=");
        escape_github(&line, at.file, true);
        text_format(&line, ",line=%lld,", (long long)at.line);
    }
    if (culprit) {
        text_add(&message, "; ");
        culprit_describe(&message, culprit);
    }
    text_format(&line, "title=gpugap check %s::", outcome_name(check->outcome));
    escape_github(&line, message.data, false);
    fprintf(out, "%s\n", line.data);
}

void github_write_verdict(const struct verdict *verdict, FILE *out)
{
    ARRAY_EACH (check, &verdict->checks) {
        if (check->outcome != OUTCOME_PASSED && check->culprits.count == 0)
            write_annotation(check, NULL, out);
        ARRAY_EACH (culprit, &check->culprits)
            write_annotation(check, culprit, out);
    }
}
