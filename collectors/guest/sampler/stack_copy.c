#include "stack_copy.h"

#include <string.h>

#include "sample_log.h"

/* A saved frame pointer lies at most this far above the stack pointer. */
#define DEEPEST_FRAME (8u << 20)

static uint64_t images[SPOOL_IMAGES][SPOOL_IMAGE_WORDS];
static bool is_used[SPOOL_IMAGES]; /* the others take no memory */

void stack_copy_forget(void)
{
    for (size_t image = 0; image < SPOOL_IMAGES; image++)
        if (is_used[image])
            memset(images[image], 0, sizeof images[image]);
}

bool stack_copy_log(const struct modules *modules, uint32_t image, const struct stack_top *top)
{
    static struct {
        struct spool_stack_copy copy;
        uint64_t changes[SPOOL_IMAGE_WORDS];
    } record;
    size_t count = top->count < SPOOL_IMAGE_WORDS ? top->count : SPOOL_IMAGE_WORDS, changed = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t index = (top->sp / 8 + i) % SPOOL_IMAGE_WORDS, word = top->words[i];
        if (word == images[image][index])
            continue;
        if (word >> SPOOL_WORD_BITS ||
            (word - top->sp > DEEPEST_FRAME && !modules_hold_code(modules, word)))
            word = 0;
        if (word != images[image][index])
            record.changes[changed++] = index << SPOOL_WORD_BITS | word;
    }
    record.copy = (struct spool_stack_copy){
        {(uint32_t)(sizeof record.copy + changed * sizeof record.changes[0]), SPOOL_STACK_COPY},
        top->pc,
        top->sp,
        top->bp - top->sp <= DEEPEST_FRAME ? top->bp : 0,
        image,
        (uint32_t)count};
    if (!sample_log_append(&record.copy.head))
        return false;
    is_used[image] = true;
    for (size_t i = 0; i < changed; i++)
        images[image][record.changes[i] >> SPOOL_WORD_BITS] =
            record.changes[i] & ((UINT64_C(1) << SPOOL_WORD_BITS) - 1);
    return true;
}
