#include "comparing.h"

#include "src/cli/terminal.h"

struct error *write_comparison(const struct comparison *comparison, enum comparison_format format,
                               void (*describe)(struct document *, const struct comparison *),
                               void (*write_json)(const struct comparison *, FILE *),
                               struct output *output)
{
    terminal_progress(NULL);
    if (format == COMPARISON_JSON) {
        write_json(comparison, output->file);
    } else {
        struct document document = {0};
        describe(&document, comparison);
        output_document(output, &document, format == COMPARISON_MARKDOWN);
    }
    return output_commit(output);
}
