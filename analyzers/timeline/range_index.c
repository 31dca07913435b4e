#include "range_index.h"

#include <ctype.h>
#include <fnmatch.h>

#include "src/base/sort.h"
#include "src/base/text.h"
#include "src/result/place.h"
#include "vendor.h"

/* So many ranges are looked through sooner than a tree is climbed. */
enum { BLOCK = 8 };

/* The length of the name without a trailing number and the mark before it. */
static size_t stem_length(const char *name)
{
    size_t length = strlen(name), stem = length;
    while (stem > 0 && isdigit((unsigned char)name[stem - 1]))
        stem--;
    if (stem == length)
        return length;
    while (stem > 0 && strchr(COUNTER_MARKS, name[stem - 1]))
        stem--;
    return stem ? stem : length;
}

/* "epoch 2, step 17" becomes "epoch *, step *". */
static uint32_t add_without_numbers(struct names *names, const char *name)
{
    TEXT(text);
    for (const char *at = name; *at;) {
        size_t digits = strspn(at, "0123456789"), others = strcspn(at, "0123456789");
        text_append(&text, digits ? "*" : at, digits ? 1 : others);
        at += digits + others;
    }
    return names_add(names, text_string(&text));
}

/* Names that differ only in their numbers. */
struct family {
    uint32_t pattern;
    uint32_t stem; /* what they all start with, if only a last number differs; else NONE */
    uint32_t names, ranges;
};

/* "#7" is always a counter. Other numbers are if the family's names hardly repeat. */
static uint32_t add_label(struct range_index *index, const char *name, const struct family *family)
{
    size_t stem = stem_length(name);
    if (name[stem] == '#')
        return names_intern(&index->labels, name, stem);
    if (family->names < 3 || family->ranges > family->names * index->trace->processes.count)
        return names_add(&index->labels, name);
    return family->stem != NONE ? family->stem : family->pattern;
}

static void assign_labels(struct range_index *index)
{
    const struct trace *trace = index->trace;
    size_t name_count = names_count(&trace->names);
    OWNED uint32_t *family_of = allocate(name_count, sizeof *family_of);
    CLEANUP(names_deinit) struct names given = {0};
    CLEANUP(table_deinit) TABLE(struct family) families = {0};
    ARRAY_EACH (range, &trace->ranges) {
        if (!family_of[range->name]) {
            size_t known = names_count(&given);
            const char *whole = trace_name(trace, range->name),
                       *name = range_name_keep(&given, whole);
            uint32_t pattern = add_without_numbers(&index->labels, name),
                     stem = names_intern(&index->labels, name, stem_length(name));
            family_of[range->name] = TABLE_INTERN(&families, &pattern) + 1;
            struct family *family = &families.items[family_of[range->name] - 1];
            family->stem = family->names == 0 || family->stem == stem ? stem : NONE;
            family->names += name == whole || names_count(&given) > known;
        }
        families.items[family_of[range->name] - 1].ranges++;
    }
    for (uint32_t name = 0; name < name_count && families.count; name++) {
        if (!family_of[name])
            continue;
        const char *text = range_name_keep(&given, trace_name(trace, name));
        index->label_of[name] = add_label(index, text, &families.items[family_of[name] - 1]);
        index->step_of[name] = names_add(&index->labels, vendor_step_label(text));
    }
}

static void read_domains(struct range_index *index)
{
    const struct trace *trace = index->trace;
    uint32_t last = 0;
    bool is_step = false;
    ARRAY_EACH (range, &trace->ranges) {
        if (range->domain != last && range->domain) {
            last = range->domain;
            index->is_library_domain[last] = vendor_is_library_domain(trace_name(trace, last));
            is_step = strcmp(trace_name(trace, last), STEP_DOMAIN) == 0;
        }
        if (range->domain && is_step)
            index->step_of[range->name] = index->label_of[range->name];
    }
}

/* The thread whose id is the pid; where there is none, as on Windows, the one with most ranges. */
static void find_main_threads(struct range_index *index)
{
    const struct trace *trace = index->trace;
    OWNED int64_t *best = allocate(trace->processes.count, sizeof *best);
    for (uint32_t i = 0; i < trace->threads.count; i++) {
        const struct thread *thread = &trace->threads.items[i];
        int64_t score = thread->tid == trace->processes.items[thread->process].pid
                            ? INT64_MAX
                            : 1 + (int64_t)(thread->end_range - thread->first_range);
        uint32_t *main_thread = &index->main_threads[thread->process];
        if (score > best[thread->process] ||
            (score == best[thread->process] &&
             thread->tid < trace->threads.items[*main_thread].tid)) {
            best[thread->process] = score;
            *main_thread = i;
        }
    }
}

/* One of the program's own that has no name tells nothing, and hides none around it. */
static bool is_of_kind(const struct range_index *index, const struct range *range, bool is_library)
{
    return index->is_library_domain[range->domain] == is_library && (is_library || range->name);
}

static void find_block_ends(struct range_index *index, bool is_library)
{
    const struct trace *trace = index->trace;
    for (size_t first = 0; first < trace->ranges.count; first += BLOCK) {
        int64_t end = INT64_MIN;
        for (size_t i = first; i < first + BLOCK && i < trace->ranges.count; i++)
            if (is_of_kind(index, &trace->ranges.items[i], is_library))
                end = max64(end, trace->ranges.items[i].end);
        if (end > INT64_MIN)
            max_tree_set(&index->ends[is_library], (uint32_t)(first / BLOCK), end);
    }
}

void range_index_init(struct range_index *index, const struct trace *trace)
{
    size_t name_count = names_count(&trace->names);
    *index =
        (struct range_index){.trace = trace,
                             .label_of = allocate(name_count, sizeof(uint32_t)),
                             .step_of = allocate(name_count, sizeof(uint32_t)),
                             .is_library_domain = allocate(name_count, sizeof(bool)),
                             .cursors = allocate(trace->threads.count, sizeof(uint32_t)),
                             .main_threads = allocate(trace->processes.count, sizeof(uint32_t))};
    assign_labels(index);
    read_domains(index);
    find_main_threads(index);
    find_block_ends(index, false);
    find_block_ends(index, true);
}

void range_index_deinit(struct range_index *index)
{
    names_deinit(&index->labels);
    release(index->label_of);
    release(index->step_of);
    release(index->is_library_domain);
    max_tree_deinit(&index->ends[0]);
    max_tree_deinit(&index->ends[1]);
    release(index->cursors);
    release(index->main_threads);
}

/* The thread's first range that starts after `time`. Questions mostly come in order of time. */
static uint32_t first_after(struct range_index *index, uint32_t thread, int64_t time)
{
    const struct range *ranges = index->trace->ranges.items;
    uint32_t low = index->trace->threads.items[thread].first_range,
             high = index->trace->threads.items[thread].end_range;
    uint32_t guess = index->cursors[thread];
    if (guess > low && guess <= high && ranges[guess - 1].start <= time) {
        low = guess;
        if (low == high || ranges[low].start > time)
            return low;
        if (low + 4 < high && ranges[low + 4].start > time)
            high = low + 4;
    }
    SKIP_WHILE(low, high, ranges[at].start <= time);
    return index->cursors[thread] = low;
}

/* Among the ranges from `first` up to `end`, those of one kind that have not ended by `time`. */
struct sought {
    uint32_t first, end;
    bool is_library;
    int64_t time;
};

static bool is_sought(const struct range_index *index, const struct sought *sought, uint32_t at)
{
    const struct range *range = &index->trace->ranges.items[at];
    return range->end > sought->time && is_of_kind(index, range, sought->is_library);
}

static uint32_t find_last(const struct range_index *index, const struct sought *sought)
{
    for (uint32_t at = sought->end; at-- > sought->first;) {
        if (is_sought(index, sought, at))
            return at;
        if (at % BLOCK == 0 && at > sought->first) {
            uint32_t block =
                max_tree_last_above(&index->ends[sought->is_library], at / BLOCK - 1, sought->time);
            at = block == NONE ? 0 : (block + 1) * BLOCK;
        }
    }
    return NONE;
}

/* There must be one. */
static uint32_t find_first(const struct range_index *index, const struct sought *sought)
{
    uint32_t at = sought->first;
    while (!is_sought(index, sought, at))
        if (++at % BLOCK == 0)
            at = BLOCK *
                 max_tree_first_above(&index->ends[sought->is_library], at / BLOCK, sought->time);
    return at;
}

static struct enclosing on_thread(struct range_index *index, uint32_t thread, int64_t time)
{
    const struct range *ranges = index->trace->ranges.items;
    const struct thread *owner = &index->trace->threads.items[thread];
    struct sought sought = {owner->first_range, first_after(index, thread, time), false, time};
    struct enclosing found = {.until = sought.end < owner->end_range ? ranges[sought.end].start
                                                                     : INT64_MAX};
    uint32_t own = find_last(index, &sought);
    if (own != NONE) {
        found.own = index->label_of[ranges[own].name];
        found.until = min64(found.until, ranges[own].end);
        sought.first = own + 1;
    }
    sought.is_library = true;
    uint32_t innermost = index->ends[true].width ? find_last(index, &sought) : NONE;
    if (innermost != NONE) {
        const struct range *outermost = &ranges[find_first(index, &sought)];
        found.library = index->label_of[outermost->name];
        found.until = min64(found.until, min64(outermost->end, ranges[innermost].end));
    }
    return found;
}

struct enclosing range_index_at(struct range_index *index, uint32_t thread, int64_t time)
{
    struct enclosing found = on_thread(index, thread, time);
    uint32_t main_thread = index->main_threads[index->trace->threads.items[thread].process];
    if (!found.own && thread != main_thread) {
        struct enclosing borrowed = on_thread(index, main_thread, time);
        found.own = borrowed.own;
        found.until = min64(found.until, borrowed.until);
    }
    return found;
}

struct range_matcher range_matcher_for(const struct range_index *ranges, const char *pattern)
{
    struct range_matcher matcher = {ranges, pattern, NULL};
    if (pattern)
        matcher.verdicts = allocate(names_count(&ranges->trace->names), sizeof *matcher.verdicts);
    return matcher;
}

void range_matcher_deinit(struct range_matcher *matcher)
{
    release(matcher->verdicts);
}

static bool name_matches(const char *pattern, const char *name, const char *label)
{
    return strcmp(pattern, name) == 0 || fnmatch(pattern, name, 0) == 0 ||
           (strcmp(name, label) != 0 && strlen(pattern) == stem_length(name) &&
            starts_with(name, pattern));
}

bool range_matches(struct range_matcher *matcher, const struct range *range)
{
    if (matcher->verdicts[range->name] == RANGE_UNTRIED) {
        const struct range_index *ranges = matcher->ranges;
        const char *name = trace_name(ranges->trace, range->name), *pattern = matcher->pattern;
        const char *label = range_label(ranges, ranges->label_of[range->name]);
        size_t length = range_name_length(name);
        OWNED char *given = name[length] ? format_string("%.*s", (int)length, name) : NULL;
        bool found = name_matches(pattern, name, label) ||
                     (given && name_matches(pattern, given, label)) ||
                     strcmp(pattern, label) == 0 ||
                     strcmp(pattern, range_label(ranges, ranges->step_of[range->name])) == 0;
        matcher->verdicts[range->name] = found ? RANGE_MATCHES : RANGE_DIFFERS;
    }
    return matcher->verdicts[range->name] == RANGE_MATCHES;
}
