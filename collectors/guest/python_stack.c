#include "python_stack.h"

#include <dlfcn.h>

#include "common.h"
#include "journal.h"
#include "utf8.h"

static struct {
    const struct python_layout *layout;
    uintptr_t code_type;
    const char *(*thread_state)(void);
    int (*line_of)(const void *code, int byte_offset);
    int (*is_initialized)(void);
} python;

static bool find(void *function, const char *name)
{
    void *address = dlsym(RTLD_DEFAULT, name);
    memcpy(function, &address, sizeof address);
    return address != NULL;
}

void python_stack_init(const struct python *found)
{
    python.code_type = found->code_type;
    if (found->layout && find(&python.thread_state, "PyGILState_GetThisThreadState") &&
        find(&python.line_of, "PyCode_Addr2Line") &&
        find(&python.is_initialized, "Py_IsInitialized"))
        python.layout = found->layout;
}

static const char *pointer_at(const char *object, int offset)
{
    const char *pointer;
    memcpy(&pointer, object + offset, sizeof pointer);
    return pointer;
}

static uintptr_t word_at(uintptr_t address)
{
    return python_word((const void *)address, 0);
}

static uint64_t define_string(const char *string)
{
    struct python_text found = python_string_text(python.layout, string);
    if (!found.width)
        return 0;
    if (found.offset == python.layout->ascii_text)
        return journal_string(string + found.offset);
    char text[1024];
    utf8_encode(string + found.offset, found.width, text, sizeof text);
    return journal_string(text);
}

/* Enough to tell two places apart, even if a code object's memory is reused for another. */
struct place {
    const char *code, *file, *name;
    int32_t offset, first_line;
};

static size_t walk_frames(const char *thread, struct place *places)
{
    const struct python_layout *layout = python.layout;
    const char *frame = pointer_at(thread, layout->thread_frame);
    if (frame && layout->cframe_frame != PYTHON_ABSENT)
        frame = pointer_at(frame, layout->cframe_frame);
    size_t count = 0;
    for (; frame && count < PYTHON_MAX_FRAMES; frame = pointer_at(frame, layout->frame_previous)) {
        const char *code = (const char *)python_frame_code(layout, frame);
        if (code && python_word(code, layout->wider_head + PYTHON_OBJECT_TYPE) == python.code_type)
            places[count++] = (struct place){code, pointer_at(code, layout->code_file),
                                             pointer_at(code, layout->code_name),
                                             python_frame_offset(layout, frame, word_at),
                                             python_int(code, layout->code_first_line)};
    }
    return count;
}

static void define_stack(uint64_t id, const struct place *places, size_t count)
{
    size_t size = sizeof(struct spool_stack) + count * sizeof(struct spool_python_frame);
    struct {
        struct spool_stack stack;
        struct spool_python_frame frames[PYTHON_MAX_FRAMES];
    } record = {.stack = {{(uint32_t)size, SPOOL_PYTHON_STACK}, id}};
    for (size_t i = 0; i < count; i++) {
        int line = python.line_of(places[i].code, places[i].offset);
        record.frames[i] = (struct spool_python_frame){.file = define_string(places[i].file),
                                                       .function = define_string(places[i].name),
                                                       .line = line > 0 ? (uint32_t)line : 0};
    }
    journal_define(id, &record.stack.head);
}

uint64_t python_stack_capture(void)
{
    /* While the interpreter shuts down, it frees the frames of threads that are still running. */
    const char *thread = python.layout && python.is_initialized() ? python.thread_state() : NULL;
    struct place places[PYTHON_MAX_FRAMES];
    size_t count = thread ? walk_frames(thread, places) : 0;
    if (count == 0)
        return 0;
    uint64_t id = hash_bytes(places, count * sizeof places[0]);
    if (!journal_knows(id))
        define_stack(id, places, count);
    return id;
}
