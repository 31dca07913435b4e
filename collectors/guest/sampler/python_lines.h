/* Decodes a code object's co_linetable. Any bytes are safe to give it. */
#ifndef GPUGAP_SAMPLER_PYTHON_LINES_H
#define GPUGAP_SAMPLER_PYTHON_LINES_H

#include <stddef.h>
#include <stdint.h>

/* The line at `offset` bytes into the bytecode. An instruction with none gets the line before. */
uint32_t python_line_at(int minor, const unsigned char *table, size_t size, int32_t first_line,
                        int32_t offset);

#endif
