#include "window_choice.h"

#include "src/base/units.h"

static bool times_agree(int64_t a, int64_t b, bool is_rounded)
{
    return a == b || (is_rounded && strcmp(format_time(a).text, format_time(b).text) == 0);
}

bool window_choices_agree(const struct window_choice *a, const struct window_choice *b)
{
    bool is_rounded = a->is_rounded || b->is_rounded;
    return strcmp(a->range, b->range) == 0 && strcmp(a->step, b->step) == 0 &&
           a->steady == b->steady && times_agree(a->from_ns, b->from_ns, is_rounded) &&
           times_agree(a->to_ns, b->to_ns, is_rounded) &&
           times_agree(a->ignore_gaps_over_ns, b->ignore_gaps_over_ns, is_rounded);
}

/* What follows the last `lead`, or NULL. */
static char *after_last(char *words, const char *lead)
{
    char *found = NULL;
    for (char *at = words; (at = strstr(at, lead)); at++)
        found = at + strlen(lead);
    return found;
}

/* Takes "LEAD TIME" off the end. A range's name may hold the same words, but seldom a time too. */
static int64_t take_time(char *words, const char *lead)
{
    char *rest = after_last(words, lead);
    int64_t time = -1;
    struct error *error = rest ? parse_time(rest, &time) : NULL;
    if (rest && !error)
        *(rest - strlen(lead)) = '\0';
    error_destroy(error);
    return error ? -1 : time;
}

static const char *take_text(char *words, const char *lead, struct names *names)
{
    char *at = strstr(words, lead);
    if (!at)
        return NULL;
    *at = '\0';
    return names_keep(names, at + strlen(lead));
}

void window_choice_from_words(const char *words, struct names *names, struct window_choice *choice)
{
    OWNED char *rest = format_string(" %s", words);
    *choice = (struct window_choice){.is_rounded = true};
    choice->ignore_gaps_over_ns = take_time(rest, ", less gaps over ");
    choice->steady = take_text(rest, ", steady state", names);
    choice->step = names_keep(names, take_text(rest, ", steps by ", names));
    choice->to_ns = take_time(rest, " to ");
    choice->from_ns = take_time(rest, " from ");
    choice->range = names_keep(names, take_text(rest, " range ", names));
    choice->kind = choice->range[0]                             ? "range"
                   : choice->from_ns >= 0 || choice->to_ns >= 0 ? "times"
                   : strstr(rest, "cudaProfilerStart")          ? "profiler"
                                                                : "work";
}
