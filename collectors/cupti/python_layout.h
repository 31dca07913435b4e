/*
 * Where CPython's 64-bit builds with the GIL keep what a stack walk needs, as byte offsets.
 * tests/collector/test_python_lines.py runs the walk in each of these interpreters.
 */
#ifndef GPUGAP_CUPTI_PYTHON_LAYOUT_H
#define GPUGAP_CUPTI_PYTHON_LAYOUT_H

enum { PYTHON_ABSENT = -1, PYTHON_OWNED_BY_C = 3 };

static const struct python_layout {
    int minor;
    int thread_frame;
    int cframe_frame; /* where `thread_frame` leads to a _PyCFrame first */
    int frame_previous, frame_code, frame_instruction, frame_owner;
    int code_file, code_name, code_first_line;
    int code_bytecode; /* absent where `frame_instruction` is an index, not a pointer */
    int ascii_text, compact_text;
} python_layouts[] = {
    {10, 24, PYTHON_ABSENT, 24, 32, 96, PYTHON_ABSENT, 104, 112, 40, PYTHON_ABSENT, 48, 72},
    {11, 56, 8, 48, 32, 56, PYTHON_ABSENT, 112, 120, 72, 184, 48, 72},
    {12, 56, 0, 8, 0, 56, 70, 112, 120, 68, 192, 40, 56},
    {13, 72, PYTHON_ABSENT, 8, 0, 56, 70, 112, 120, 68, 200, 40, 56},
};

/* The same in all of them. */
enum { PYTHON_OBJECT_TYPE = 8, PYTHON_STRING_STATE = 32 };

#endif
