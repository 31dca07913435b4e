#include "advice.h"

#include "advice_rows.h"

const struct advice *const advice_tables[] = {memory_advice, wait_advice, launch_advice,
                                              call_advice,   host_advice, NULL};

static const struct advice *choose(const char *key, const struct draft *draft)
{
    for (const struct advice *const *table = advice_tables; *table; table++)
        for (const struct advice *row = *table; row->fix; row++) {
            bool holds = is_among(key, row->fix);
            for (size_t i = 0; holds && i < MOST_CLUES; i++)
                holds = clue_holds(&row->clues[i], draft);
            if (holds)
                return row;
        }
    return NULL;
}

const char *advice_add(struct text *out, const struct fix *fix, const struct draft *draft)
{
    const struct advice *row = choose(fix->form ? fix->form : fix->id, draft);
    if (!row)
        return "";
    const char *mark = strstr(row->text, "PACKAGE");
    if (mark)
        text_format(out, "%.*s%s", (int)(mark - row->text), row->text, draft->place->package);
    text_add(out, mark ? mark + strlen("PACKAGE") : row->text);
    if (row->trials && !row->trials[0])
        text_add(out, " (This advice is untested.)");
    return row->source;
}

bool advice_is_for_launches(const struct finding *finding)
{
    return starts_with(finding->advice, BETWEEN_OPERATORS);
}
