#include "cupti_codes.h"

#include <strings.h>

#include "src/base/text.h"

enum memory cupti_memory(int64_t kind)
{
    static const enum memory kinds[] = {MEMORY_UNKNOWN, MEMORY_PAGEABLE, MEMORY_PINNED,
                                        MEMORY_DEVICE,  MEMORY_DEVICE,   MEMORY_MANAGED,
                                        MEMORY_DEVICE,  MEMORY_MANAGED};
    return (uint64_t)kind < COUNT_OF(kinds) ? kinds[kind] : MEMORY_UNKNOWN;
}

struct operation_type cupti_copy_type(int64_t direction, int64_t source, int64_t destination,
                                      int64_t peer)
{
    /* Arrays count as device memory. The last three are nsys's, for unified-memory migrations. */
    enum { FIRST_MIGRATION = 11 };
    static const enum direction directions[] = {
        COPY_UNKNOWN,   COPY_TO_DEVICE, COPY_TO_HOST,   COPY_TO_DEVICE, COPY_TO_HOST,
        COPY_ON_DEVICE, COPY_ON_DEVICE, COPY_ON_DEVICE, COPY_ON_DEVICE, COPY_ON_HOST,
        COPY_PEER,      COPY_TO_DEVICE, COPY_TO_HOST,   COPY_PEER};
    bool known = (uint64_t)direction < COUNT_OF(directions);
    bool migration = known && direction >= FIRST_MIGRATION;
    return (struct operation_type){
        .kind = OP_COPY,
        .direction = known ? directions[direction] : COPY_UNKNOWN,
        .source = migration ? MEMORY_MANAGED : cupti_memory(source),
        .destination = migration ? MEMORY_MANAGED : cupti_memory(destination),
        .peer = (int32_t)peer,
    };
}

enum memory memory_by_name(const char *text)
{
    static const struct {
        const char *word;
        enum memory memory;
    } words[] = {{"pageable", MEMORY_PAGEABLE},
                 {"pinned", MEMORY_PINNED},
                 {"managed", MEMORY_MANAGED},
                 {"device", MEMORY_DEVICE},
                 {"array", MEMORY_DEVICE}};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strncasecmp(text, words[i].word, strlen(words[i].word)) == 0)
            return words[i].memory;
    return MEMORY_UNKNOWN;
}

enum direction direction_by_name(const char *name)
{
    static const char *const parts[DIRECTION_COUNT][7] = {
        [COPY_TO_DEVICE] = {"HtoD", "HtoA", "HostToDevice", "H2D"},
        [COPY_TO_HOST] = {"DtoH", "AtoH", "DeviceToHost", "D2H"},
        [COPY_ON_DEVICE] = {"DtoD", "DtoA", "AtoD", "AtoA", "DeviceToDevice", "D2D"},
        [COPY_ON_HOST] = {"HtoH", "H2H"},
        [COPY_PEER] = {"PtoP", "P2P"}};
    for (enum direction direction = COPY_TO_DEVICE; direction < DIRECTION_COUNT; direction++)
        if (contains_any(name, parts[direction]))
            return direction;
    return COPY_UNKNOWN;
}

enum overhead_kind cupti_overhead(int64_t kind)
{
    switch (kind) {
    case 1:       /* the driver's compiler */
    case 4 << 16: /* module loading */
    case 5 << 16: /* lazy function loading */
        return OVERHEAD_LOADING;
    case 1 << 16: /* buffer flush */
    case 2 << 16: /* instrumentation */
    case 3 << 16: /* resources */
    case 7 << 16: /* buffer request */
    case 8 << 16: /* unified-memory tracing */
        return OVERHEAD_TRACER;
    case 6 << 16:
        return OVERHEAD_QUEUE_FULL;
    default:
        return OVERHEAD_OTHER;
    }
}

enum overhead_kind overhead_by_name(const char *name)
{
    static const struct {
        const char *part;
        enum overhead_kind kind;
    } parts[] = {
        {"dlopen", OVERHEAD_OTHER},
        {"function loading", OVERHEAD_LOADING},
        {"module loading", OVERHEAD_LOADING},
        {"compiler", OVERHEAD_LOADING},
        {"buffer full", OVERHEAD_QUEUE_FULL},
        {"cupti", OVERHEAD_TRACER},
        {"profil", OVERHEAD_TRACER},
        {"buffer flush", OVERHEAD_TRACER},
        {"buffer request", OVERHEAD_TRACER},
        {"instrumentation", OVERHEAD_TRACER},
        {"resource", OVERHEAD_TRACER},
        {"tls allocation", OVERHEAD_TRACER},
        {"chunk allocation", OVERHEAD_TRACER},
    };
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (strcasestr(name, parts[i].part))
            return parts[i].kind;
    return OVERHEAD_OTHER;
}

uint32_t cupti_uuid(struct names *names, const uint8_t *bytes)
{
    TEXT(uuid);
    bool any = false;
    for (int i = 0; i < 16; i++) {
        text_format(&uuid, "%s%02x", i == 4 || i == 6 || i == 8 || i == 10 ? "-" : "", bytes[i]);
        any |= bytes[i] != 0;
    }
    return any ? names_add(names, uuid.data) : 0;
}

struct block_shape cupti_block_shape(const struct value *values)
{
    return block_shape_of(value_int(values[0]) * value_int(values[1]) * value_int(values[2]),
                          value_int(values[3]), value_int(values[4]) + value_int(values[5]));
}
