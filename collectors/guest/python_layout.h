/*
 * Where CPython's 64-bit builds keep what a stack walk needs, as byte offsets.
 * tests/collector/test_python_layout.py holds them to each interpreter's headers.
 */
#ifndef GPUGAP_GUEST_PYTHON_LAYOUT_H
#define GPUGAP_GUEST_PYTHON_LAYOUT_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum { PYTHON_ABSENT = -1 };

struct python_layout {
    int minor;
    int runtime_interpreter, interpreter_threads, interpreter_collecting;
    int runtime_gil,
        interpreter_gil; /* the GIL, or else a pointer to it; a free-threaded build has neither */
    int thread_pthread, thread_tid, thread_frame;
    int cframe_frame; /* where `thread_frame` leads to a _PyCFrame first */
    int frame_previous, frame_code, frame_instruction, frame_owner;
    int code_file, code_name, code_first_line, code_lines, code_flags;
    int code_bytecode; /* absent where `frame_instruction` is an index, not a pointer */
    int ascii_text, compact_text;
    /* The rest are 0 in a build with the GIL. */
    int wider_head;              /* every object's header is longer by this much */
    int string_shift;            /* how many bits later a string's kind begins */
    int frame_copy, code_copies; /* where threads run their own copies of the bytecode */
    int thread_attachment; /* 1 while it runs Python, and so is not stopped for a collection */
};

/* In any object, after `wider_head`. */
enum {
    PYTHON_OBJECT_TYPE = 8,
    PYTHON_OBJECT_SIZE = 16,
    PYTHON_STRING_STATE = 32,
    PYTHON_BYTES_DATA = 32,
    PYTHON_WIDEST_HEAD = 16,
};

/* The same in all of them; the GIL's only where there is one. */
enum {
    PYTHON_THREAD_NEXT = 8,
    PYTHON_COPIES_FIRST = 8,
    PYTHON_GIL_HOLDER = 8,
    PYTHON_GIL_LOCKED = 16,
    PYTHON_GIL_SIZE = 208,
};

/* Enough to get from inside a model, through a trainer and its hooks, to the user's script. */
enum { PYTHON_MAX_FRAMES = 128 };

/* The program's interpreter. */
struct python {
    const struct python_layout *layout; /* NULL if it has none that is known */
    bool is_loaded;
    uintptr_t code_type, runtime;
    uintptr_t identity; /* differs between processes whose addresses may hold different things */
};

/* It asks the dynamic loader, so it is for the thread that starts CUDA. */
struct python python_find(void);

/* NULL for a version that is not known. */
const struct python_layout *python_layout_of(long minor, bool is_free_threaded);

/* The same, by whether the interpreter exports each of these. */
#define PYTHON_FREE_THREADED_SIGN "_Py_MergeZeroLocalRefcount"
#define PYTHON_TRACING_SIGN "_Py_ForgetReference"
const struct python_layout *python_layout_for(long minor, bool is_free_threaded, bool traces);

static inline uintptr_t python_word(const void *object, int offset)
{
    uintptr_t word;
    memcpy(&word, (const char *)object + offset, sizeof word);
    return word;
}

static inline int32_t python_int(const void *object, int offset)
{
    int32_t value;
    memcpy(&value, (const char *)object + offset, sizeof value);
    return value;
}

/* The frame's code object, or 0 for a frame that only marks a call from C. */
uintptr_t python_frame_code(const struct python_layout *layout, const void *frame);

/* How far into its bytecode the frame is, in bytes. `word_at` reads the program's memory. */
int32_t python_frame_offset(const struct python_layout *layout, const void *frame,
                            uintptr_t (*word_at)(uintptr_t address));

/* Where a string's characters are, and how wide each is; 0 bytes if they are kept elsewhere. */
struct python_text {
    int offset;
    unsigned width;
};

struct python_text python_string_text(const struct python_layout *layout, const void *string);

#endif
