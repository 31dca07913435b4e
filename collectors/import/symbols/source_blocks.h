/*
 * The loops, "if"s and classes around a trace's frames, from the source files while they are at
 * hand. They go by indentation, which is Python's grammar and nearly all other code's habit. Only
 * line numbers, the names of classes and each file's hash are kept.
 */
#ifndef GPUGAP_IMPORT_SOURCE_BLOCKS_H
#define GPUGAP_IMPORT_SOURCE_BLOCKS_H

#include "symbolizer.h"

/* A file is read only if it has not changed since its binary was built, or since CUDA started. */
void source_blocks_add(const struct symbolizer *symbolizer, struct trace *trace);

#endif
