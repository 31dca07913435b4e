#include "python_stack.h"

#include <dlfcn.h>
#include <stdlib.h>

#include "common.h"
#include "journal.h"
#include "python_layout.h"
#include "utf8.h"

/* Enough to get from inside a model, through a trainer and its hooks, to the user's script. */
enum { MAX_FRAMES = 128 };

static struct {
    const struct python_layout *layout;
    const void *code_type;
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

void python_stack_init(void)
{
    const char *(*version)(void);
    if (sizeof(void *) != 8 || !find(&version, "Py_GetVersion") ||
        !find(&python.thread_state, "PyGILState_GetThisThreadState") ||
        !find(&python.line_of, "PyCode_Addr2Line") ||
        !find(&python.is_initialized, "Py_IsInitialized"))
        return;
    /* Free-threaded and reference-tracing builds have larger object headers. */
    if (dlsym(RTLD_DEFAULT, "_Py_MergeZeroLocalRefcount") ||
        dlsym(RTLD_DEFAULT, "_Py_ForgetReference"))
        return;
    python.code_type = dlsym(RTLD_DEFAULT, "PyCode_Type");
    const char *text = version();
    long minor = strncmp(text, "3.", 2) == 0 ? strtol(text + 2, NULL, 10) : 0;
    for (size_t i = 0; i < sizeof python_layouts / sizeof python_layouts[0]; i++)
        if (python_layouts[i].minor == minor && python.code_type)
            python.layout = &python_layouts[i];
}

static const char *pointer_at(const char *object, int offset)
{
    const char *pointer;
    memcpy(&pointer, object + offset, sizeof pointer);
    return pointer;
}

static int32_t int_at(const char *object, int offset)
{
    int32_t value;
    memcpy(&value, object + offset, sizeof value);
    return value;
}

static uint64_t define_string(const char *string)
{
    uint32_t state = (uint32_t)int_at(string, PYTHON_STRING_STATE);
    unsigned width = state >> 2 & 7;
    bool compact = state >> 5 & 1, ascii = state >> 6 & 1;
    if (!compact)
        return 0;
    if (ascii)
        return journal_string(string + python.layout->ascii_text);
    char text[1024];
    utf8_encode(string + python.layout->compact_text, width, text, sizeof text);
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
    for (; frame && count < MAX_FRAMES; frame = pointer_at(frame, layout->frame_previous)) {
        if (layout->frame_owner != PYTHON_ABSENT && frame[layout->frame_owner] == PYTHON_OWNED_BY_C)
            continue;
        const char *code = pointer_at(frame, layout->frame_code);
        if (!code || pointer_at(code, PYTHON_OBJECT_TYPE) != python.code_type)
            continue;
        int32_t offset = layout->code_bytecode == PYTHON_ABSENT
                             ? 2 * int_at(frame, layout->frame_instruction)
                             : (int32_t)(pointer_at(frame, layout->frame_instruction) -
                                         (code + layout->code_bytecode));
        places[count++] = (struct place){code, pointer_at(code, layout->code_file),
                                         pointer_at(code, layout->code_name), offset,
                                         int_at(code, layout->code_first_line)};
    }
    return count;
}

static void define_stack(uint64_t id, const struct place *places, size_t count)
{
    size_t size = sizeof(struct spool_stack) + count * sizeof(struct spool_python_frame);
    struct {
        struct spool_stack stack;
        struct spool_python_frame frames[MAX_FRAMES];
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
    struct place places[MAX_FRAMES];
    size_t count = thread ? walk_frames(thread, places) : 0;
    if (count == 0)
        return 0;
    uint64_t id = hash_bytes(places, count * sizeof places[0]);
    if (!journal_knows(id))
        define_stack(id, places, count);
    return id;
}
