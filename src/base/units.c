#include "units.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <strings.h>

#include "text.h"

#define LARGEST 2e18

static struct figure scaled(int64_t value, const char *const *units, size_t unit_count)
{
    struct figure figure;
    double amount = (double)value;
    size_t unit = 0;
    for (; fabs(amount) >= 999.5 && unit + 1 < unit_count; unit++)
        amount /= 1000;
    int decimals = unit == 0 || fabs(amount) >= 99.95 ? 0 : fabs(amount) >= 9.995 ? 1 : 2;
    snprintf(figure.text, sizeof figure.text, "%.*f %s", decimals, amount, units[unit]);
    return figure;
}

struct figure format_time(int64_t nanoseconds)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    return nanoseconds ? scaled(nanoseconds, units, COUNT_OF(units)) : (struct figure){"0"};
}

struct figure format_time_range(int64_t low, int64_t high)
{
    return format_time_range_within(low, high, INT64_MAX);
}

struct figure format_time_range_within(int64_t low, int64_t high, int64_t limit)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    double least = (double)low, most = (double)max64(1, high);
    size_t unit = 0;
    for (; most >= 1000 && unit + 1 < COUNT_OF(units); unit++) {
        least /= 1000;
        most /= 1000;
    }
    double grain = pow(10, floor(log10(most)) - 1);
    grain = most / grain < 30 && grain >= 10 ? grain / 10 : grain;
    int decimals = grain < 1;
    double from = floor(least / grain + 1e-9) * grain, to = ceil(most / grain - 1e-9) * grain;
    if (to * pow(1000, (double)unit) > (double)limit && to - grain > from)
        to -= grain;
    struct figure figure;
    if (low >= high)
        snprintf(figure.text, sizeof figure.text, "about %.20s", format_time(high).text);
    else if (from <= 0)
        snprintf(figure.text, sizeof figure.text, "up to %.*f %s", decimals, to, units[unit]);
    else
        snprintf(figure.text, sizeof figure.text, "%.*f to %.*f %s", decimals, from, decimals, to,
                 units[unit]);
    return figure;
}

struct figure format_moment(int64_t nanoseconds)
{
    struct figure figure;
    snprintf(figure.text, sizeof figure.text, "%.6f s", (double)nanoseconds / SECOND);
    return figure;
}

struct figure format_bytes(int64_t bytes)
{
    static const char *const units[] = {"B", "kB", "MB", "GB", "TB"};
    return scaled(bytes, units, COUNT_OF(units));
}

struct figure format_count(int64_t count)
{
    char digits[24];
    struct figure figure = {""};
    int length = snprintf(digits, sizeof digits, "%" PRId64, count), used = 0;
    for (int i = 0; i < length; i++) {
        if (i > (count < 0) && (length - i) % 3 == 0)
            figure.text[used++] = ',';
        figure.text[used++] = digits[i];
    }
    return figure;
}

struct figure format_rate(double rate)
{
    if (fabs(rate) < LARGEST && (rate == floor(rate) || fabs(rate) >= 1000))
        return format_count(llround(rate));
    struct figure figure;
    snprintf(figure.text, sizeof figure.text, fabs(rate) < 1 ? "%.2g" : "%.4g", rate);
    return figure;
}

struct figure format_share(int64_t part, int64_t whole)
{
    double percent = 100 * share_of(part, whole);
    if (percent > 0 && percent < 0.05)
        return (struct figure){"<0.1%"};
    if (percent >= 99.95 && percent < 100)
        percent = 99.9;
    bool near_edge = (percent > 0 && percent < 0.95) || (percent >= 99.5 && percent < 100);
    struct figure figure;
    snprintf(figure.text, sizeof figure.text, "%.*f%%", near_edge, percent);
    return figure;
}

struct error *parse_number(const char **cursor, double *number)
{
    static const char digits[] = "0123456789";
    const char *start = *cursor + (**cursor == '+');
    size_t whole = strspn(start, digits), fraction = 0;
    char mark = start[whole];
    if (mark == '.' || mark == ',')
        fraction = strspn(start + whole + 1, digits);
    size_t length = whole + (fraction || mark == '.' ? fraction + 1 : 0);
    if (whole + fraction == 0)
        return error_create("expected a number that is not negative, not '%s'", *cursor);
    if (start[length] == '.' || (start[length] == ',' && isdigit((unsigned char)start[length + 1])))
        return error_create("write '%s' without thousands separators", *cursor);
    if (mark == ',' && fraction == 3 && whole >= 1 && whole <= 3 && start[0] != '0')
        return error_create(
            "the comma in '%.*s' may mark thousands or decimals; write %.*s%.3s or %.*s.%.3s",
            (int)length, start, (int)whole, start, start + whole + 1, (int)whole, start,
            start + whole + 1);
    if (tolower((unsigned char)start[length]) == 'e') {
        size_t sign = start[length + 1] == '-' || start[length + 1] == '+';
        size_t exponent = strspn(start + length + 1 + sign, digits);
        length += exponent ? 1 + sign + exponent : 0;
    }
    TEXT(plain);
    text_append(&plain, start, length);
    if (fraction)
        plain.data[whole] = '.';
    *number = strtod(plain.data, NULL);
    *cursor = start + length;
    return *number < LARGEST ? NULL : error_create("'%s' is too large", plain.data);
}

struct unit {
    const char *name;
    int64_t factor;
};

static struct error *find_unit(const char *name, const struct unit *units, size_t count,
                               int64_t *factor)
{
    struct nearest_word nearest = {.word = name};
    for (size_t i = 0; i < count; i++) {
        if (strcasecmp(name, units[i].name) == 0) {
            *factor = units[i].factor;
            return NULL;
        }
        nearest_word_offer(&nearest, units[i].name);
    }
    return error_create("unknown unit '%s'; did you mean '%s'?", name, nearest.best);
}

struct error *parse_time_unit(const char *unit, int64_t *nanoseconds)
{
    /* The micro sign, Greek mu, and what upper-casing makes of both. */
    static const struct unit units[] = {
        {"ms", MILLISECOND},
        {"us", MICROSECOND},
        {"ns", 1},
        {"s", SECOND},
        {"\u00b5s", MICROSECOND},
        {"\u03bcs", MICROSECOND},
        {"\u039cs", MICROSECOND},
        {"nsec", 1},
        {"usec", MICROSECOND},
        {"msec", MILLISECOND},
        {"sec", SECOND},
        {"nanoseconds", 1},
        {"microseconds", MICROSECOND},
        {"milliseconds", MILLISECOND},
        {"second", SECOND},
        {"seconds", SECOND},
        {"min", 60 * SECOND},
        {"h", 3600 * SECOND},
    };
    return find_unit(unit, units, COUNT_OF(units), nanoseconds);
}

static struct error *multiply(const char *text, double number, int64_t factor, int64_t *product)
{
    if (number * (double)factor >= LARGEST)
        return error_create("'%s' is too large", text);
    *product = llround(number * (double)factor);
    return NULL;
}

struct error *parse_time(const char *text, int64_t *nanoseconds)
{
    const char *unit = text;
    double number = 0;
    int64_t factor = 1;
    TRY(parse_number(&unit, &number));
    unit += strspn(unit, " ");
    if (*unit)
        TRY(parse_time_unit(unit, &factor));
    else if (number != 0)
        return error_create("'%s' needs a unit: ns, us, ms, s, min or h", text);
    return multiply(text, number, factor, nanoseconds);
}

struct error *parse_bytes(const char *text, int64_t *bytes)
{
    static const struct unit units[] = {
        {"MB", 1000000},  {"GB", 1000000000}, {"kB", 1000},   {"B", 1},       {"KiB", 1 << 10},
        {"MiB", 1 << 20}, {"GiB", 1 << 30},   {"K", 1 << 10}, {"M", 1 << 20}, {"G", 1 << 30},
    };
    const char *unit = text;
    double number = 0;
    int64_t factor = 1;
    TRY(parse_number(&unit, &number));
    unit += strspn(unit, " ");
    if (*unit)
        TRY(find_unit(unit, units, COUNT_OF(units), &factor));
    return multiply(text, number, factor, bytes);
}

struct error *parse_count(const char *text, int64_t *count)
{
    char *end;
    errno = 0;
    *count = strtoll(text, &end, 10);
    if (!isdigit((unsigned char)text[0]) || *end || errno)
        return error_create("expected a whole number, not '%s'", text);
    return NULL;
}
