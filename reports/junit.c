#include "junit.h"

#include "escape.h"

static void add_attribute(struct text *xml, const char *name, const char *value)
{
    text_format(xml, " %s=\"", name);
    escape_xml(xml, value);
    text_add(xml, "\"");
}

static void add_case(struct text *xml, const struct check *check)
{
    text_add(xml, "    <testcase classname=\"gpugap\"");
    add_attribute(xml, "name", check->rule);
    if (check->culprits.count && place_own_line(&check->culprits.items[0].place).file[0])
        add_attribute(xml, "file", place_own_line(&check->culprits.items[0].place).file);
    if (check->outcome == OUTCOME_PASSED) {
        text_add(xml, "/>\n");
        return;
    }
    const char *element = check->outcome == OUTCOME_FAILED ? "failure" : "error";
    text_format(xml, ">\n      <%s", element);
    add_attribute(xml, "message", check->message);
    text_add(xml, ">");
    escape_xml(xml, check->message);
    ARRAY_EACH (culprit, &check->culprits) {
        TEXT(line);
        culprit_describe(&line, culprit);
        text_add(xml, "\n");
        escape_xml(xml, line.data);
    }
    text_format(xml, "</%s>\n    </testcase>\n", element);
}

void junit_write_verdict(const struct verdict *verdict, FILE *out)
{
    size_t failures = 0, errors = 0;
    TEXT(cases);
    ARRAY_EACH (check, &verdict->checks) {
        failures += check->outcome == OUTCOME_FAILED;
        errors += check->outcome == OUTCOME_UNDECIDED;
        add_case(&cases, check);
    }
    fprintf(out,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
            "<testsuites>\n"
            "  <testsuite name=\"gpugap check\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\">\n"
            "%s  </testsuite>\n"
            "</testsuites>\n",
            verdict->checks.count, failures, errors, text_string(&cases));
}
