/* cmocka, with the headers that it wants before it. */
#ifndef GPUGAP_TESTS_UNIT_H
#define GPUGAP_TESTS_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#define TEST(name) static void name(void **state __attribute__((unused)))

/* A number below `limit`, the same for the same seed on every machine. */
static inline int64_t draw(uint64_t *seed, int64_t limit)
{
    *seed = *seed * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (int64_t)((*seed >> 33) % (uint64_t)limit);
}

#endif
