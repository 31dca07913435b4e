/* Which stack frames belong to CUDA, its libraries and the frameworks, and so are never a site. */
#ifndef GPUGAP_IMPORT_INTERNALS_H
#define GPUGAP_IMPORT_INTERNALS_H

#include <stdbool.h>

/* The driver and the tracer, whose frames are not worth naming at all. */
bool is_plumbing_module(const char *path);
bool is_internal_module(const char *path);

/* `function` is short and qualified, as from cpp_name_qualified. Either may be empty. */
bool is_internal_function(const char *function, const char *file);

bool is_internal_python(const char *file);

#endif
