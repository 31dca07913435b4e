/* Built against one CPython's own headers: prints each offset that python_layout.c has wrong. */
#define Py_BUILD_CORE
#include <Python.h>
#include <frameobject.h>
#include <internal/pycore_interp.h>
#include <internal/pycore_runtime.h>
#if PY_MINOR_VERSION >= 14
#include <internal/pycore_interpframe_structs.h>
#elif PY_MINOR_VERSION >= 11
#include <internal/pycore_frame.h>
#endif
#include <stddef.h>

#include "collectors/guest/python_layout.h"

#define SAME(ours, theirs)              \
    if ((long)(ours) != (long)(theirs)) \
    printf("%s is %ld, not %ld\n", #ours, (long)(theirs), (long)(ours))
#define AT(member, type, field) SAME(layout->member, offsetof(type, field))

int main(void)
{
#ifdef Py_GIL_DISABLED
    const struct python_layout *layout = python_layout_of(PY_MINOR_VERSION, true);
#if PY_MINOR_VERSION >= 14
    AT(frame_copy, _PyInterpreterFrame, tlbc_index);
    AT(code_copies, PyCodeObject, co_tlbc);
    SAME(PYTHON_COPIES_FIRST, offsetof(_PyCodeArray, entries));
#endif
#else
    const struct python_layout *layout = python_layout_of(PY_MINOR_VERSION, false);
    SAME(PYTHON_GIL_HOLDER, offsetof(struct _gil_runtime_state, last_holder));
    SAME(PYTHON_GIL_LOCKED, offsetof(struct _gil_runtime_state, locked));
    SAME(PYTHON_GIL_SIZE, sizeof(struct _gil_runtime_state));
#if PY_MINOR_VERSION <= 11
    AT(runtime_gil, _PyRuntimeState, ceval.gil);
#else
    AT(interpreter_gil, PyInterpreterState, ceval.gil);
#endif
#endif
    AT(runtime_interpreter, _PyRuntimeState, interpreters.main);
    AT(interpreter_collecting, PyInterpreterState, gc.collecting);
    AT(thread_pthread, PyThreadState, thread_id);
    AT(code_file, PyCodeObject, co_filename);
    AT(code_name, PyCodeObject, co_name);
    AT(code_first_line, PyCodeObject, co_firstlineno);
    AT(code_lines, PyCodeObject, co_linetable);
    AT(code_flags, PyCodeObject, co_flags);
    SAME(layout->ascii_text, sizeof(PyASCIIObject));
#ifdef Py_GIL_DISABLED
    AT(thread_attachment, PyThreadState, state);
#endif
    SAME(layout->compact_text, sizeof(PyCompactUnicodeObject));
    SAME(layout->wider_head + PYTHON_OBJECT_TYPE, offsetof(PyObject, ob_type));
    SAME(layout->wider_head + PYTHON_OBJECT_SIZE, offsetof(PyVarObject, ob_size));
    SAME(layout->wider_head + PYTHON_STRING_STATE, offsetof(PyASCIIObject, state));
    SAME(layout->wider_head + PYTHON_BYTES_DATA, offsetof(PyBytesObject, ob_sval));
    SAME(python_string_text(layout, &(PyASCIIObject){.state = {.kind = 2, .compact = 1}}).width, 2);
    SAME(PYTHON_THREAD_NEXT, offsetof(PyThreadState, next));
#if PY_MINOR_VERSION == 10
    AT(interpreter_threads, PyInterpreterState, tstate_head);
    AT(thread_frame, PyThreadState, frame);
    AT(frame_previous, PyFrameObject, f_back);
    AT(frame_code, PyFrameObject, f_code);
    AT(frame_instruction, PyFrameObject, f_lasti);
#else
    AT(interpreter_threads, PyInterpreterState, threads.head);
    AT(thread_tid, PyThreadState, native_thread_id);
    AT(frame_previous, _PyInterpreterFrame, previous);
    AT(code_bytecode, PyCodeObject, co_code_adaptive);
#endif
#if PY_MINOR_VERSION >= 12
    AT(frame_owner, _PyInterpreterFrame, owner);
#endif
#if PY_MINOR_VERSION >= 13
    AT(thread_frame, PyThreadState, current_frame);
    AT(frame_code, _PyInterpreterFrame, f_executable);
    AT(frame_instruction, _PyInterpreterFrame, instr_ptr);
#elif PY_MINOR_VERSION >= 11
    AT(thread_frame, PyThreadState, cframe);
    AT(cframe_frame, _PyCFrame, current_frame);
    AT(frame_code, _PyInterpreterFrame, f_code);
    AT(frame_instruction, _PyInterpreterFrame, prev_instr);
#endif
    puts("checked");
}
