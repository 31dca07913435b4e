/* Times, sizes and shares: as people read them, and as people type them. */
#ifndef GPUGAP_BASE_UNITS_H
#define GPUGAP_BASE_UNITS_H

#include <stdint.h>

#include "error.h"

#define MICROSECOND INT64_C(1000)
#define MILLISECOND INT64_C(1000000)
#define SECOND INT64_C(1000000000)

/* Returned by value, so that several can stand in one printf. */
struct figure {
    char text[32];
};

/* Three significant digits: "812 ns", "14.6 ms". */
struct figure format_time(int64_t nanoseconds);
/* Two digits, rounded outwards: "75 to 82 ms", "up to 1.2 s", or where they meet "about 40 us". */
struct figure format_time_range(int64_t low, int64_t high);
/* The same, but its upper end is not rounded past `limit`. */
struct figure format_time_range_within(int64_t low, int64_t high, int64_t limit);
/* A moment, precise enough to give to --from: "1.204518 s". */
struct figure format_moment(int64_t nanoseconds);
struct figure format_bytes(int64_t bytes);
/* "1,234,567". */
struct figure format_count(int64_t count);
/* A count that need not be whole: "12", "0.25". */
struct figure format_rate(double rate);
/* "63%", "0.4%"; never rounds a part up to "100%" or down to "0%". */
struct figure format_share(int64_t part, int64_t whole);

static inline double share_of(int64_t part, int64_t whole)
{
    return whole > 0 ? (double)part / (double)whole : 0;
}

/*
 * Reads a number that is not negative, and moves `*cursor` past it. Takes a decimal comma, but
 * refuses "1,500", which may mean either.
 */
MUST_CHECK struct error *parse_number(const char **cursor, double *number);

/* Nanoseconds in a unit such as "us", "µs" or "seconds", in any letter case. */
MUST_CHECK struct error *parse_time_unit(const char *unit, int64_t *nanoseconds);

/* "50us", "1.5 s", "0". */
MUST_CHECK struct error *parse_time(const char *text, int64_t *nanoseconds);
/* "500MB", "2 GiB", "4096". */
MUST_CHECK struct error *parse_bytes(const char *text, int64_t *bytes);
MUST_CHECK struct error *parse_count(const char *text, int64_t *count);

#endif
