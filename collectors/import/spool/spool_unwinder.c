/*
 * libdwfl's own unwinder gives up at the first frame that needs a frame pointer which it lacks, and
 * the kernel tells only two registers of a blocked thread. So it supplies the rules, and the walk
 * is ours.
 */
#include "spool_unwinder.h"

#include "src/base/sort.h"

enum {
    MOST_FRAMES = 256,
    MOST_MAPPINGS = 4096,
    MOST_SEARCHED = 64, /* words past a frame's least size, for what alloca and alignment add */
};

void spool_unwinder_clear_images(struct spool_unwinder *unwinder)
{
    for (size_t i = 0; i < SPOOL_IMAGES; i++) {
        release(unwinder->images[i]);
        unwinder->images[i] = NULL;
    }
}

void spool_unwinder_deinit(struct spool_unwinder *unwinder)
{
    array_deinit(&unwinder->mappings);
    table_deinit(&unwinder->places);
    spool_unwinder_clear_images(unwinder);
}

COMPARE(compare_mappings, struct mapped_code)
{
    ORDER_BY(a->mapping.start, b->mapping.start);
    return 0;
}

void spool_unwinder_map(struct spool_unwinder *unwinder, const struct mapped_code *code)
{
    size_t kept = 0;
    ARRAY_EACH (old, &unwinder->mappings)
        if (old->mapping.end <= code->mapping.start || old->mapping.start >= code->mapping.end)
            unwinder->mappings.items[kept++] = *old;
    unwinder->mappings.count = kept;
    if (kept < MOST_MAPPINGS && code->mapping.start < code->mapping.end)
        *ARRAY_PUSH(&unwinder->mappings) = *code;
    ARRAY_SORT(&unwinder->mappings, compare_mappings, NULL);
}

static const struct mapped_code *code_at(const struct spool_unwinder *unwinder, uint64_t address)
{
    const struct mapped_code *all = unwinder->mappings.items;
    size_t low = 0;
    SKIP_WHILE(low, unwinder->mappings.count, all[at].mapping.end <= address);
    return low < unwinder->mappings.count && all[low].mapping.start <= address ? &all[low] : NULL;
}

struct walk {
    struct spool_unwinder *unwinder;
    const struct spool_stack_copy *copy;
    uint64_t pc, sp, bp;
};

/* 0 outside the copy. */
static uint64_t word_at(const struct walk *walk, uint64_t address)
{
    return (address - walk->copy->sp) / 8 < walk->copy->words
               ? walk->unwinder->images[walk->copy->image][address / 8 % SPOOL_IMAGE_WORDS]
               : 0;
}

/* A frame pointer points just below its function's return address. */
static uint64_t find_frame_pointer(const struct walk *walk, int32_t least_size)
{
    uint64_t at = (walk->sp + (uint64_t)least_size + 15) / 16 * 16;
    for (int tries = 0; tries < MOST_SEARCHED / 2; tries++, at += 16)
        if (code_at(walk->unwinder, word_at(walk, at + 8)))
            return at;
    return 0;
}

/* Code with no rules, such as a JIT's or the vDSO's, is taken to keep a frame pointer. */
static bool step(struct walk *walk, struct frame_rule rule)
{
    if (rule.kind == RULE_FROM_BP && !walk->bp)
        walk->bp = find_frame_pointer(walk, rule.least_size);
    if (rule.kind == RULE_UNKNOWN)
        rule = (struct frame_rule){RULE_FROM_BP, 16, -16};
    uint64_t top = (rule.kind == RULE_FROM_SP ? walk->sp : walk->bp) + (uint64_t)rule.offset;
    if (rule.kind == RULE_OUTERMOST || top <= walk->sp)
        return false;
    if (rule.saved_bp && top + (uint64_t)rule.saved_bp >= walk->sp)
        walk->bp = word_at(walk, top + (uint64_t)rule.saved_bp);
    walk->sp = top;
    walk->pc = word_at(walk, top - 8);
    return walk->pc != 0;
}

void spool_unwinder_walk(struct spool_unwinder *unwinder, const struct spool_stack_copy *copy,
                         const char *changes, size_t size, struct symbolizer *symbolizer,
                         struct native_frames *frames)
{
    uint64_t **image = &unwinder->images[copy->image], change;
    if (!*image)
        *image = allocate(SPOOL_IMAGE_WORDS, sizeof **image);
    for (size_t at = 0; at + sizeof change <= size; at += sizeof change) {
        memcpy(&change, changes + at, sizeof change);
        (*image)[(change >> SPOOL_WORD_BITS) % SPOOL_IMAGE_WORDS] =
            change & ((UINT64_C(1) << SPOOL_WORD_BITS) - 1);
    }
    struct walk walk = {unwinder, copy, copy->pc + 1, copy->sp, copy->bp};
    for (int depth = 0; depth < MOST_FRAMES; depth++) {
        const struct mapped_code *code = code_at(unwinder, walk.pc - 1);
        struct frame_rule rule = {RULE_UNKNOWN};
        if (code) {
            struct spool_native_frame frame = {code->mapping.path, walk.pc - code->mapping.bias};
            size_t known = unwinder->places.count;
            struct code_place *place = TABLE_ROW(&unwinder->places, &frame);
            if (unwinder->places.count > known)
                place->rule = symbolizer_rule(symbolizer, code->module, frame.offset - 1);
            rule = place->rule;
            *ARRAY_PUSH(&frames->all) = frame;
        }
        if (!step(&walk, rule))
            return;
    }
}
