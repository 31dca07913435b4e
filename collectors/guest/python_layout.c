#include "python_layout.h"

#include <dlfcn.h>
#include <stdlib.h>

#define NO PYTHON_ABSENT
/* clang-format off */
static const struct python_layout layouts[] = {
    /*   interpreter     GIL       thread             frame           code                        text */
    {10, 40, 8, 816,     352, NO,  176, NO, 24, NO,   24, 32, 96, NO, 104, 112, 40, 120, 36, NO,  48, 72},
    {11, 48, 16, 848,    360, NO,  152, 160, 56, 8,   48, 32, 56, NO, 112, 120, 72, 136, 48, 184, 48, 72},
    {12, 48, 72, 312,    NO, 384,  136, 144, 56, 0,   8, 0, 56, 70,   112, 120, 68, 136, 48, 192, 40, 56},
    {13, 640, 7344, 7600, NO, 16,  152, 160, 72, NO,  8, 0, 56, 70,   112, 120, 68, 136, 48, 200, 40, 56},
    {14, 816, 7344, 7600, NO, 16,  152, 160, 72, NO,  8, 0, 56, 74,   112, 120, 68, 136, 48, 208, 40, 56},
    {15, 944, 7336, 7512, NO, 16,  176, 184, 72, NO,  8, 0, 56, 74,   112, 120, 68, 136, 48, 208, 40, 56},
    /* Free-threaded. */
    {13, 640, 7344, 7600, NO, NO,  152, 160, 72, NO,  8, 0, 56, 70,   128, 136, 84, 152, 64, 216, 56, 72,  16, 0, 0, 0, 40},
    {14, 816, 7344, 7600, NO, NO,  152, 160, 72, NO,  8, 0, 56, 78,   128, 136, 84, 152, 64, 232, 56, 72,  16, 6, 72, 224, 44},
};
/* clang-format on */

const struct python_layout *python_layout_of(long minor, bool is_free_threaded)
{
    for (size_t i = 0; i < sizeof layouts / sizeof layouts[0]; i++)
        if (layouts[i].minor == minor && (layouts[i].wider_head != 0) == is_free_threaded)
            return &layouts[i];
    return NULL;
}

/* Up to 3.12, a build that traces references has larger object headers. */
const struct python_layout *python_layout_for(long minor, bool is_free_threaded, bool traces)
{
    return traces && minor <= 12 ? NULL : python_layout_of(minor, is_free_threaded);
}

struct python python_find(void)
{
    void *address = dlsym(RTLD_DEFAULT, "Py_GetVersion");
    struct python python = {.is_loaded = address != NULL,
                            .code_type = (uintptr_t)dlsym(RTLD_DEFAULT, "PyCode_Type"),
                            .runtime = (uintptr_t)dlsym(RTLD_DEFAULT, "_PyRuntime")};
    if (sizeof(void *) != 8 || !address || !python.code_type || !python.runtime)
        return python;
    const char *(*version)(void);
    memcpy(&version, &address, sizeof address);
    const char *text = version();
    long minor = strncmp(text, "3.", 2) == 0 ? strtol(text + 2, NULL, 10) : 0;
    python.layout = python_layout_for(minor, dlsym(RTLD_DEFAULT, PYTHON_FREE_THREADED_SIGN) != NULL,
                                      dlsym(RTLD_DEFAULT, PYTHON_TRACING_SIGN) != NULL);
    return python;
}

uintptr_t python_frame_code(const struct python_layout *layout, const void *frame)
{
    enum { FIRST_OWNED_BY_C = 3, TAG_BITS = 3 };
    if (layout->frame_owner != PYTHON_ABSENT &&
        ((const unsigned char *)frame)[layout->frame_owner] >= FIRST_OWNED_BY_C)
        return 0;
    return python_word(frame, layout->frame_code) & ~(uintptr_t)TAG_BITS;
}

int32_t python_frame_offset(const struct python_layout *layout, const void *frame,
                            uintptr_t (*word_at)(uintptr_t address))
{
    if (layout->code_bytecode == PYTHON_ABSENT)
        return 2 * python_int(frame, layout->frame_instruction);
    uintptr_t code = python_frame_code(layout, frame),
              start = code + (uintptr_t)layout->code_bytecode;
    uint32_t copy = layout->frame_copy ? (uint32_t)python_int(frame, layout->frame_copy) : 0;
    if (copy)
        start = word_at(word_at(code + (uintptr_t)layout->code_copies) + PYTHON_COPIES_FIRST +
                        copy * sizeof start);
    return (int32_t)(python_word(frame, layout->frame_instruction) - start);
}

struct python_text python_string_text(const struct python_layout *layout, const void *string)
{
    uint32_t state = (uint32_t)python_int(string, layout->wider_head + PYTHON_STRING_STATE) >>
                     layout->string_shift;
    unsigned width = state >> 2 & 7;
    bool compact = state >> 5 & 1, ascii = state >> 6 & 1;
    return (struct python_text){ascii ? layout->ascii_text : layout->compact_text,
                                compact && (width == 1 || width == 2 || width == 4) ? width : 0};
}
