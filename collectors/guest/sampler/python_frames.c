#include "python_frames.h"

#include "collectors/guest/common.h"
#include "collectors/guest/utf8.h"
#include "peek.h"
#include "python_lines.h"
#include "sample_log.h"

enum {
    FRAME_BYTES = 104,
    CODE_BYTES = 144 + PYTHON_WIDEST_HEAD,
    BLOCK_BYTES = 4096,
    MOST_CHARACTERS = 1000,
    MOST_TABLE_BYTES = 256 << 10,
    CACHED_PLACES = 8192,
    TRIES = 4,
};
/* New code may get all the addresses of code that was freed, so a name is trusted only so long. */
#define CACHE_LIFE SECOND

_Static_assert((int)PYTHON_MAX_FRAMES <= (int)PEEK_MOST_PIECES, "one read takes a stack's code");

static struct python python;
static struct cached {
    uint64_t key, expires;
    struct spool_python_frame frame;
} cache[CACHED_PLACES];

void python_frames_forget(void)
{
    memset(cache, 0, sizeof cache);
}

void python_frames_init(const struct python *found)
{
    python = *found;
}

struct walk {
    size_t count;
    uintptr_t codes[PYTHON_MAX_FRAMES];
    int32_t offsets[PYTHON_MAX_FRAMES];
    char copies[PYTHON_MAX_FRAMES][CODE_BYTES];
    /* Frames lie close together, so they are read a block at a time: that is one moment, too. */
    struct block {
        uintptr_t start;
        size_t size;
        char bytes[BLOCK_BYTES + FRAME_BYTES];
    } blocks[2];
    unsigned last_block;
};

static const char *read_frame(struct walk *walk, uintptr_t address)
{
    uintptr_t start = address - address % BLOCK_BYTES;
    if (walk->blocks[walk->last_block].start != start)
        walk->last_block ^= 1;
    struct block *block = &walk->blocks[walk->last_block];
    if (block->start != start) {
        block->start = start;
        block->size = peek_some(start, block->bytes, sizeof block->bytes);
    }
    /* From 3.11 a frame is shorter, and may end its chunk. */
    size_t needed = python.layout->minor == 10 ? FRAME_BYTES : 80;
    return address - start + needed <= block->size ? block->bytes + (address - start) : NULL;
}

static bool walk_frames(struct walk *walk, uintptr_t thread)
{
    const struct python_layout *layout = python.layout;
    walk->count = walk->blocks[0].start = walk->blocks[1].start = 0;
    walk->blocks[0].size = walk->blocks[1].size = 0;
    uintptr_t at = peek_word(thread + (uintptr_t)layout->thread_frame);
    if (at && layout->cframe_frame != PYTHON_ABSENT)
        at = peek_word(at + (uintptr_t)layout->cframe_frame);
    for (int steps = 0; at && walk->count < PYTHON_MAX_FRAMES; steps++) {
        const char *frame = read_frame(walk, at);
        if (!frame || steps > 3 * PYTHON_MAX_FRAMES)
            return false;
        if ((walk->codes[walk->count] = python_frame_code(layout, frame)))
            walk->offsets[walk->count++] = python_frame_offset(layout, frame, peek_word);
        at = python_word(frame, layout->frame_previous);
    }
    if (walk->count && !peek_each(walk->codes, walk->count, walk->copies, CODE_BYTES))
        return false;
    for (size_t i = 0; i < walk->count; i++)
        if (python_word(walk->copies[i], layout->wider_head + PYTHON_OBJECT_TYPE) !=
            python.code_type)
            return false;
    return true;
}

static uint64_t define_string(uintptr_t string)
{
    int wider = python.layout->wider_head;
    char head[PYTHON_WIDEST_HEAD + PYTHON_STRING_STATE + sizeof(int32_t)];
    if (!peek(string, head, sizeof head - (size_t)(PYTHON_WIDEST_HEAD - wider)))
        return 0;
    struct python_text found = python_string_text(python.layout, head);
    size_t length = python_word(head, wider + PYTHON_OBJECT_SIZE);
    uint32_t wide[MOST_CHARACTERS + 1] = {0};
    if (!found.width || !peek(string + (uintptr_t)found.offset, wide,
                              (length < MOST_CHARACTERS ? length : MOST_CHARACTERS) * found.width))
        return 0;
    char text[1024];
    utf8_encode(wide, found.width, text, sizeof text);
    return sample_log_string(text);
}

static uint32_t find_line(uintptr_t table, int32_t first_line, int32_t offset)
{
    static unsigned char copy[MOST_TABLE_BYTES];
    table += (uintptr_t)python.layout->wider_head;
    size_t size = peek_word(table + PYTHON_OBJECT_SIZE);
    size = peek_some(table + PYTHON_BYTES_DATA, copy, size < sizeof copy ? size : sizeof copy);
    return python_line_at(python.layout->minor, copy, size, first_line, offset);
}

static bool name_frame(const char *code, int32_t offset, uint64_t now,
                       struct spool_python_frame *frame)
{
    const struct python_layout *layout = python.layout;
    int32_t first_line = python_int(code, layout->code_first_line);
    const uintptr_t parts[] = {python_word(code, layout->code_file),
                               python_word(code, layout->code_name),
                               python_word(code, layout->code_lines),
                               (uint32_t)first_line,
                               (uint32_t)offset,
                               python.identity};
    uint64_t key = hash_bytes(parts, sizeof parts);
    struct cached *cached = &cache[(key >> 32) % CACHED_PLACES];
    if (cached->key != key || cached->expires < now) {
        *frame = (struct spool_python_frame){define_string(parts[0]), define_string(parts[1]),
                                             find_line(parts[2], first_line, offset), 0};
        if (!frame->file || !frame->function)
            return false;
        *cached = (struct cached){key, now + CACHE_LIFE, *frame};
    }
    *frame = cached->frame;
    return true;
}

static uint64_t define_stack(const struct walk *walk)
{
    struct {
        struct spool_stack stack;
        struct spool_python_frame frames[PYTHON_MAX_FRAMES];
    } record;
    uint64_t now = clock_ns(CLOCK_MONOTONIC);
    for (size_t i = 0; i < walk->count; i++)
        if (!name_frame(walk->copies[i], walk->offsets[i], now, &record.frames[i]))
            return 0;
    size_t size = walk->count * sizeof record.frames[0];
    record.stack =
        (struct spool_stack){{(uint32_t)(sizeof record.stack + size), SPOOL_PYTHON_STACK},
                             hash_bytes(record.frames, size)};
    return sample_log_define(record.stack.id, &record.stack.head);
}

/* A generator that has just yielded has lost its caller. */
static bool ends_in_generator(const struct walk *walk)
{
    enum { ANY_GENERATOR = 0x20 | 0x80 | 0x200 };
    return walk->count &&
           (python_int(walk->copies[walk->count - 1], python.layout->code_flags) & ANY_GENERATOR);
}

uint64_t python_frames_capture(uintptr_t thread)
{
    static struct walk walk;
    for (int i = 0; i < TRIES && thread; i++)
        if (walk_frames(&walk, thread) && (i == TRIES - 1 || !ends_in_generator(&walk)))
            return walk.count ? define_stack(&walk) : 0;
    return 0;
}
