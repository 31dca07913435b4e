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
};
/* clang-format on */

const struct python_layout *python_layout_of(long minor)
{
    for (size_t i = 0; i < sizeof layouts / sizeof layouts[0]; i++)
        if (layouts[i].minor == minor)
            return &layouts[i];
    return NULL;
}

struct python python_find(void)
{
    void *address = dlsym(RTLD_DEFAULT, "Py_GetVersion");
    struct python python = {.is_loaded = address != NULL,
                            .code_type = (uintptr_t)dlsym(RTLD_DEFAULT, "PyCode_Type"),
                            .runtime = (uintptr_t)dlsym(RTLD_DEFAULT, "_PyRuntime")};
    /* Free-threaded builds have larger object headers; so have reference-tracing ones to 3.12. */
    if (sizeof(void *) != 8 || !address || !python.code_type || !python.runtime ||
        dlsym(RTLD_DEFAULT, "_Py_MergeZeroLocalRefcount"))
        return python;
    const char *(*version)(void);
    memcpy(&version, &address, sizeof address);
    const char *text = version();
    long minor = strncmp(text, "3.", 2) == 0 ? strtol(text + 2, NULL, 10) : 0;
    if (minor > 12 || !dlsym(RTLD_DEFAULT, "_Py_ForgetReference"))
        python.layout = python_layout_of(minor);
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

int32_t python_frame_offset(const struct python_layout *layout, const void *frame)
{
    if (layout->code_bytecode == PYTHON_ABSENT)
        return 2 * python_int(frame, layout->frame_instruction);
    return (int32_t)(python_word(frame, layout->frame_instruction) -
                     python_frame_code(layout, frame) - (uintptr_t)layout->code_bytecode);
}

struct python_text python_string_text(const struct python_layout *layout, const void *string)
{
    uint32_t state = (uint32_t)python_int(string, PYTHON_STRING_STATE);
    unsigned width = state >> 2 & 7;
    bool compact = state >> 5 & 1, ascii = state >> 6 & 1;
    return (struct python_text){ascii ? layout->ascii_text : layout->compact_text,
                                compact && (width == 1 || width == 2 || width == 4) ? width : 0};
}
