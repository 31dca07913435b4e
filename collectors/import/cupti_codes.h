/* CUPTI's enumerations, which spools, nsys and nvprof store as numbers, and profilers as names. */
#ifndef GPUGAP_IMPORT_CUPTI_CODES_H
#define GPUGAP_IMPORT_CUPTI_CODES_H

#include "src/trace/scan.h"
#include "src/trace/trace.h"

struct operation_type cupti_copy_type(int64_t direction, int64_t source, int64_t destination,
                                      int64_t peer);
enum memory cupti_memory(int64_t kind);
/* The same as profilers spell them: text that starts with "Pinned"; a name that holds "HtoD". */
enum memory memory_by_name(const char *text);
enum direction direction_by_name(const char *name);

enum overhead_kind cupti_overhead(int64_t kind);

/* For tools that give an overhead's name, and no number. */
enum overhead_kind overhead_by_name(const char *name);

/* "80344a1f-05e9-..." from 16 bytes; 0 if they are all zero. */
uint32_t cupti_uuid(struct names *names, const uint8_t *bytes);

/* The columns that nsys and nvprof both have, and the shape that their values give. */
#define CUPTI_SHAPE_COLUMNS \
    " blockX? blockY? blockZ? registersPerThread? staticSharedMemory? dynamicSharedMemory?"
struct block_shape cupti_block_shape(const struct value *values);

#endif
