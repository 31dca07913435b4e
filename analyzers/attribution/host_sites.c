#include "host_sites.h"

#include "src/trace/stacks.h"

struct group {
    struct group_key {
        uint32_t file, line, function, package, range, state, steady, part;
    } key;
    int64_t idle, steady, samples, by_state[STATE_COUNT];
    const struct host_share *largest, *largest_held;
    struct frame own;
    struct stack_facts facts; /* of the largest */
    /* Of the functions inside that hold half of its time: uses, + 1. */
    uint32_t in_library, called, innermost;
};

/* A function that a group's stacks pass through, inside the user's code. */
struct use {
    struct {
        uint32_t group, function, file, module;
    } key;
    int64_t idle, most;
    uint32_t frame, depth; /* in the stack that has `most` */
    const struct host_share *last;
    bool is_helpers; /* a helper thread's, which the user's line did not call */
};

struct gathering {
    const struct trace *trace;
    const struct stack_facts *stacks;
    TABLE(struct group) groups;
    TABLE(struct use) uses;
};

/* A comprehension is named after the function that it is written in. */
static struct frame own_frame(const struct gathering *gathering, uint32_t stack)
{
    static const char *const inner[] = {"<listcomp>", "<genexpr>", "<dictcomp>", "<setcomp>", NULL};
    const struct frame *frames = gathering->trace->frames.items;
    uint32_t at = stack ? gathering->stacks[stack].own : 0;
    struct frame own = frames[at];
    for (size_t depth = 0; depth < DEEPEST_STACK && frames[frames[at].caller].file == own.file &&
                           starts_with_any(trace_name(gathering->trace, own.function), inner);
         depth++)
        own.function = frames[at = frames[at].caller].function;
    return own;
}

static void add_uses(struct gathering *gathering, uint32_t group, const struct host_share *share,
                     const uint32_t stacks[2])
{
    const struct frame *frames = gathering->trace->frames.items;
    uint32_t chain[DEEPEST_STACK], count = 0, helpers = 0;
    for (size_t i = 0; i < 2; i++) {
        helpers = stacks[1] ? count : 0;
        for (uint32_t at = stacks[i];
             at && at != gathering->stacks[stacks[i]].own && count < DEEPEST_STACK;
             at = frames[at].caller)
            chain[count++] = at;
    }
    for (uint32_t depth = 0; depth < count; depth++) {
        uint32_t at = chain[count - 1 - depth];
        const uint32_t key[] = {group, frames[at].function, frames[at].file, frames[at].module};
        struct use *use = TABLE_ROW(&gathering->uses, &key);
        use->idle += use->last == share ? 0 : share->idle;
        use->last = share;
        if (share->idle > use->most) {
            use->most = share->idle;
            use->frame = at;
            use->depth = depth;
            use->is_helpers = count - 1 - depth < helpers;
        }
    }
}

/* With no line of the user's, the outermost function is what tells one stack from another. */
static uint32_t outermost_function(const struct trace *trace, uint32_t stack)
{
    uint32_t function = 0;
    for (size_t depth = 0; stack && depth < DEEPEST_STACK; depth++) {
        const struct frame *frame = &trace->frames.items[stack];
        function = frame->function ? frame->function : function;
        stack = frame->caller;
    }
    return function;
}

static uint32_t innermost_package(const struct trace *trace, uint32_t stack)
{
    for (size_t depth = 0; stack && depth < DEEPEST_STACK; depth++) {
        const struct frame *frame = &trace->frames.items[stack];
        if (!is_among(trace_name(trace, frame->package), "python|system"))
            return frame->package;
        stack = frame->caller;
    }
    return 0;
}

static void add_share(struct gathering *gathering, const struct host_share *share,
                      struct share_filter filter)
{
    const uint32_t stacks[] = {filter.by_holder ? share->key.holder : share->key.stack,
                               filter.by_holder ? 0 : share->key.under};
    uint32_t outer = stacks[1] ? stacks[1] : stacks[0];
    struct frame own = own_frame(gathering, outer);
    uint32_t library = outer ? gathering->stacks[outer].library : 0;
    struct group_key key = {own.file,
                            own.line,
                            own.function,
                            gathering->trace->frames.items[library].package,
                            own.file || filter.by_holder ? 0 : share->key.range,
                            filter.by_state ? share_state(share) : 0,
                            filter.by_phase && (share->key.traits & TRAIT_STEADY)};
    if (frame_torch_part(gathering->trace, &gathering->trace->frames.items[library]))
        key.part = gathering->trace->frames.items[library].function;
    if (!own.function && !library && filter.by_package)
        key.package = innermost_package(gathering->trace, outer);
    if (!own.function && !key.package)
        key.function = outermost_function(gathering->trace, outer);
    uint32_t number = TABLE_INTERN(&gathering->groups, &key);
    struct group *group = &gathering->groups.items[number];
    group->own = own;
    group->idle += share->idle;
    group->steady += share->key.traits & TRAIT_STEADY ? share->idle : 0;
    group->samples += share->samples;
    group->by_state[share_state(share)] += share->idle;
    if (!group->largest || share->idle > group->largest->idle) {
        group->largest = share;
        group->facts = outer ? gathering->stacks[outer] : (struct stack_facts){0};
    }
    if ((share->key.holder || share->key.reason) &&
        (!group->largest_held || share->idle > group->largest_held->idle))
        group->largest_held = share;
    add_uses(gathering, number, share, stacks);
}

/* Whether the name tells a reader something: it is no private function, and no decorator's. */
static bool is_telling(const char *function)
{
    static const char *const wrappers[] = {
        "wrapper",    "wrapped",          "inner", "decorate_", "reraise_with",
        "cache_miss", "libcudart_static", NULL};
    return function[0] && function[0] != '<' && function[0] != '+' &&
           (function[0] != '_' || ends_with(function, "__")) &&
           !starts_with_any(function, wrappers);
}

static void keep_if(const struct gathering *gathering, uint32_t *kept, const struct use *use,
                    bool deeper)
{
    const struct use *other = *kept ? &gathering->uses.items[*kept - 1] : NULL;
    if (!other || (deeper ? use->depth > other->depth : use->depth < other->depth))
        *kept = (uint32_t)(use - gathering->uses.items) + 1;
}

static void choose_functions(struct gathering *gathering)
{
    ARRAY_EACH (use, &gathering->uses) {
        struct group *group = &gathering->groups.items[use->key.group];
        const struct frame *frame = &gathering->trace->frames.items[use->frame];
        if (use->idle * 2 < group->idle ||
            !is_telling(trace_name(gathering->trace, frame->function)))
            continue;
        if (frame->package == group->key.package &&
            frame_is_python(frame) == gathering->stacks[use->frame].has_python)
            keep_if(gathering, &group->in_library, use, true);
        if (!use->is_helpers)
            keep_if(gathering, &group->called, use, false);
        /* A call into libc, or an operator. */
        if (!frame->file &&
            (!frame->module || starts_with(trace_name(gathering->trace, frame->module), "libc.")))
            keep_if(gathering, &group->innermost, use, true);
    }
}

static const struct frame *frame_of(const struct gathering *gathering, uint32_t use)
{
    return &gathering->trace->frames.items[use ? gathering->uses.items[use - 1].frame : 0];
}

/* "json.loads" for a Python function; a native one has its own qualified name. */
static void add_function(struct text *out, const struct trace *trace, const struct frame *frame)
{
    /* Users know these by their folder. */
    static const char *const hidden[] = {"__init__.py", "_base.py", NULL};
    text_add(out, out->length ? " > " : "");
    if (frame_is_python(frame)) {
        OWNED char *path = copy_string(trace_name(trace, frame->file));
        if (strchr(path, '/') && starts_with_any(base_name(path), hidden))
            *strrchr(path, '/') = '\0';
        const char *module = base_name(path) + strspn(base_name(path), "_");
        if (ends_with(module, "_impl.py") && frame->package)
            module = trace_name(trace, frame->package);
        if (module[0] != '<')
            text_format(out, "%.*s.", (int)strcspn(module, "."), module);
    }
    text_add(out, trace_name(trace, frame->function));
}

static struct source_line line_of(const struct trace *trace, const struct frame *frame,
                                  struct names *names)
{
    return (struct source_line){names_keep(names, trace_name(trace, frame->file)), frame->line,
                                names_keep(names, trace_name(trace, frame->function))};
}

/* As for a call, the site is the innermost code outside the frameworks, and `via` is inside that.
 */
static struct place place_group(const struct gathering *gathering, const struct group *group,
                                struct names *names)
{
    const struct trace *trace = gathering->trace;
    const struct frame *site = &group->own, *called = frame_of(gathering, group->called),
                       *innermost = frame_of(gathering, group->innermost);
    TEXT(via);
    if (group->by_state[STATE_RANK] * 2 > group->idle) {
        uint32_t call = gathering->stacks[group->largest->key.stack].rank_frame;
        struct place place = place_at(line_of(trace, site, names));
        place.via = names_keep(names, rank_call_name(trace, &trace->frames.items[call]));
        return place;
    }
    const char *part = frame_torch_part(trace, &trace->frames.items[group->facts.library]);
    if (group->key.package)
        site = group->in_library && !part ? frame_of(gathering, group->in_library)
               : group->facts.library     ? &trace->frames.items[group->facts.library]
                                          : called;
    else if (!site->function)
        site = called;
    else if (group->facts.purpose == PURPOSE_IMPORT)
        text_add(&via, "import");
    else if (called->function)
        add_function(&via, trace, called);
    /* The call that a thread is blocked in says nothing more of a lock or the GIL. */
    bool is_told = group->by_state[STATE_GIL] * 2 > group->idle ||
                   (via.length && group->by_state[STATE_LOCK] * 2 > group->idle);
    if (group->by_state[STATE_GIL] * 2 > group->idle)
        text_clear(&via);
    if (!is_told && innermost != site && innermost->function &&
        (innermost != called || !via.length) && (!via.length || !frame_is_python(innermost)))
        add_function(&via, trace, innermost);
    struct source_line line = line_of(trace, site, names);
    uint32_t package = group->key.package ? group->key.package : site->package;
    return (struct place){line.file,
                          line.line,
                          part ? names_keep(names, part) : line.function,
                          names_keep(names, trace_name(trace, site->module)),
                          names_keep(names, via.data),
                          "",
                          names_keep(names, trace_name(trace, package)),
                          line_of(trace, &group->own, names)};
}

static struct host_site describe(const struct gathering *gathering, const struct group *group,
                                 struct names *names)
{
    const struct trace *trace = gathering->trace;
    struct share_key held = group->largest_held ? group->largest_held->key : (struct share_key){0};
    struct frame holder = own_frame(gathering, held.holder);
    const char *part = frame_torch_part(trace, &trace->frames.items[group->facts.library]);
    bool imports = group->facts.purpose == PURPOSE_IMPORT;
    uint32_t library =
        group->key.package ? group->key.package : frame_of(gathering, group->called)->package;
    struct host_site site = {
        .place = place_group(gathering, group, names),
        .library = names_keep(names, imports ? "imports"
                                     : part  ? part
                                             : trace_name(trace, library)),
        .holder =
            line_of(trace, holder.function ? &holder : &trace->frames.items[held.holder], names),
        .reason = names_keep(names, trace_name(trace, held.reason)),
        .idle_ns = group->idle,
        .iterations_ns = group->steady,
        .samples = group->samples};
    for (enum host_state state = 0; state < STATE_COUNT; state++)
        site.state = group->by_state[state] > group->by_state[site.state] ? state : site.state;
    return site;
}

void host_sites_gather(const struct host_profile *profile, struct share_filter filter,
                       int64_t device, struct names *names, struct host_sites *sites)
{
    struct gathering gathering = {profile->host->trace, profile->host->samples.stacks};
    ARRAY_EACH (share, &profile->shares)
        if (share_passes(share, filter) &&
            (filter.by_holder ? share->key.holder : share_is_seen(share) || share->key.range))
            add_share(&gathering, share, filter);
    choose_functions(&gathering);
    ARRAY_EACH (group, &gathering.groups) {
        struct host_site *site = ARRAY_PUSH(&sites->all);
        *site = describe(&gathering, group, names);
        site->device = device;
        if (!filter.by_holder)
            site->place.range =
                names_keep(names, range_label(&profile->host->ranges, group->largest->key.range));
    }
    ARRAY_SORT(&sites->all, compare_host_sites, NULL);
    table_deinit(&gathering.groups);
    table_deinit(&gathering.uses);
}
