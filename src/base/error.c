#include "error.h"

#include <stdarg.h>
#include <stdlib.h>

#include "memory.h"
#include "text.h"

struct error *error_create(const char *format, ...)
{
    struct text message = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&message, format, arguments);
    va_end(arguments);
    struct error *error = allocate(1, sizeof *error);
    error->message = text_take(&message);
    return error;
}

void error_destroy(struct error *error)
{
    if (error)
        release(error->message);
    release(error);
}

struct error *error_prefix(struct error *error, const char *format, ...)
{
    if (!error)
        return NULL;
    struct text message = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&message, format, arguments);
    va_end(arguments);
    text_format(&message, ": %s", error->message);
    release(error->message);
    error->message = text_take(&message);
    return error;
}
