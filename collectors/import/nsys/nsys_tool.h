/* The user's own nsys, which alone can read its .nsys-rep and .qdrep files. */
#ifndef GPUGAP_IMPORT_NSYS_TOOL_H
#define GPUGAP_IMPORT_NSYS_TOOL_H

#include "src/base/memory.h"

bool nsys_tool_recognises(const char *head, size_t size);

/*
 * `chosen` if given, else from $PATH, the CUDA toolkit or Nsight Compute; or NULL. Caller owns it.
 */
char *nsys_tool_find(const char *chosen);

/* Exports `report` into `folder`. The caller owns `*exported`, the new file's path. */
MUST_CHECK struct error *nsys_tool_export(const char *nsys, const char *report, const char *folder,
                                          char **exported);

#endif
