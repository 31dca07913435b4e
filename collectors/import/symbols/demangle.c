#include "demangle.h"

#include "src/base/text.h"

#ifdef HAVE_LIBIBERTY
#include <setjmp.h>

/* From its demangle.h, which each system keeps somewhere else, and conda-forge leaves out. */
enum { DMGL_PARAMS = 1 << 0, DMGL_NO_RECURSE_LIMIT = 1 << 18 };
int cplus_demangle_v3_callback(const char *name, int options,
                               void (*add)(const char *piece, size_t length, void *data),
                               void *data);

struct demangling {
    struct text out;
    jmp_buf too_long;
};

/* Back-references let a short name stand for an astronomically long one. */
static void add_piece(const char *piece, size_t length, void *data)
{
    struct demangling *demangling = data;
    if (demangling->out.length + length > NAME_LIMIT)
        longjmp(demangling->too_long, 1);
    text_append(&demangling->out, piece, length);
}

static char *demangle(const char *name)
{
    /* The library's own limit refuses Thrust's names. It works on the stack, so one is needed. */
    enum { LONGEST = 16 << 10 };
    if (strlen(name) > LONGEST)
        return NULL;
    OWNED struct demangling *demangling = allocate(1, sizeof *demangling);
    if (setjmp(demangling->too_long) == 0) {
        if (cplus_demangle_v3_callback(name, DMGL_PARAMS | DMGL_NO_RECURSE_LIMIT, add_piece,
                                       demangling))
            return text_take(&demangling->out);
    }
    text_deinit(&demangling->out);
    return NULL;
}
#else
#include <dlfcn.h>

static char *demangle(const char *name)
{
    static char *(*cxa_demangle)(const char *, char *, size_t *, int *);
    static bool searched;
    if (!searched) {
        void *library = dlopen("libstdc++.so.6", RTLD_LAZY | RTLD_LOCAL);
        void *address = library ? dlsym(library, "__cxa_demangle") : NULL;
        memcpy(&cxa_demangle, &address, sizeof address);
        searched = true;
    }
    int status;
    return cxa_demangle ? cxa_demangle(name, NULL, NULL, &status) : NULL;
}
#endif

uint32_t demangle_name(struct names *names, const char *name)
{
    OWNED char *demangled = starts_with(name, "_Z") ? demangle(name) : NULL;
    return names_add(names, demangled ? demangled : name);
}
