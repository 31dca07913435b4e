#include "file_names.h"

#include <ctype.h>

#include "collectors/import/packing.h"

static bool is_named(const char *path, const char *globs)
{
    OWNED char *name = copy_string(base_name(path));
    name[unpacked_length(name)] = '\0';
    for (char *at = name; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return is_among(name, globs);
}

bool is_named_as_trace(const char *path)
{
    return is_named(path, "*.gpugap|*.spool|*.spool-[0-9]*|*.nsys-rep|*.qdrep|*.qdstrm|*.nvvp|"
                          "*.nvprof|*.xplane.pb|*.pt.trace.json");
}

bool is_named_like_trace(const char *path)
{
    return is_named_as_trace(path) || is_named(path, "*.json|*.sqlite");
}

char *numbering_of(const char *path)
{
    const char *name = base_name(path);
    size_t length = unpacked_length(name);
    struct text numbering = {0};
    for (size_t at = 0; at < length && strcspn(name, "0123456789") < length; at++)
        if (!isdigit((unsigned char)name[at]))
            text_append(&numbering, name + at, 1);
        else if (!isdigit((unsigned char)name[at + 1]))
            text_add(&numbering, "#");
    return text_take(&numbering);
}
