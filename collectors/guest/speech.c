#include "speech.h"

#include <limits.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

void say_once(const char *format, ...)
{
    static bool has_spoken;
    if (has_spoken)
        return;
    has_spoken = true;
    char message[PATH_MAX + 256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    dprintf(STDERR_FILENO, "gpugap: %s\n", message);
}
