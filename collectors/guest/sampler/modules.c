#include "modules.h"

#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "collectors/guest/common.h"
#include "peek.h"
#include "sample_log.h"

enum { MOST_SEGMENTS = 32 };

static size_t first_ending_after(const struct modules *modules, uintptr_t address)
{
    size_t low = 0;
    for (size_t high = modules->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (modules->all[middle].end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool modules_hold_code(const struct modules *modules, uintptr_t address)
{
    if (modules->count == 0 || address < modules->all[0].start)
        return false;
    size_t at = first_ending_after(modules, address);
    return at < modules->count && modules->all[at].start <= address;
}

static void remember(struct modules *modules, struct module module)
{
    size_t first = first_ending_after(modules, module.start), end = first;
    while (end < modules->count && modules->all[end].start < module.end)
        end++;
    if (modules->count - (end - first) == MOST_MODULES)
        return;
    memmove(&modules->all[first + 1], &modules->all[end], (modules->count - end) * sizeof module);
    modules->all[first] = module;
    modules->count += 1 - (end - first);
}

static bool is_remembered(const struct modules *modules, uint64_t identity)
{
    for (size_t i = 0; i < modules->count; i++)
        if (modules->all[i].identity == identity)
            return true;
    return false;
}

/* A library's ELF header lies at its load bias; the program's headers are where the kernel says. */
static bool find_code(const struct modules *modules, uintptr_t bias, bool is_program,
                      struct module *module)
{
    ElfW(Ehdr) header = {.e_phoff = modules->program.headers - bias,
                         .e_phnum = modules->program.header_count};
    if (!is_program &&
        (!peek(bias, &header, sizeof header) || memcmp(header.e_ident, ELFMAG, SELFMAG) != 0))
        return false;
    ElfW(Phdr) segments[MOST_SEGMENTS];
    size_t count = header.e_phnum < MOST_SEGMENTS ? header.e_phnum : MOST_SEGMENTS;
    if (!peek(bias + header.e_phoff, segments, count * sizeof segments[0]))
        return false;
    for (size_t i = 0; i < count; i++)
        if (segments[i].p_type == PT_LOAD && (segments[i].p_flags & PF_X)) {
            module->start = module->start ? module->start : bias + segments[i].p_vaddr;
            module->end = bias + segments[i].p_vaddr + segments[i].p_memsz;
        }
    return module->start < module->end;
}

static void add_module(struct modules *modules, const struct link_map *entry, bool is_program,
                       const char *name, uint64_t identity)
{
    struct module module = {.identity = identity};
    if (!find_code(modules, entry->l_addr, is_program, &module))
        return;
    /* The program may change its folder later. A name with no slash, as the vDSO's, is no file. */
    char link[PATH_MAX], program[PATH_MAX] = "";
    snprintf(link, sizeof link, "%s/%s%s", modules->program.folder, is_program ? "exe" : "cwd/",
             is_program ? "" : name);
    if (is_program ? readlink(link, program, sizeof program - 1) > 0
                   : name[0] != '/' && strchr(name, '/') && realpath(link, program))
        name = program;
    struct spool_mapping mapping = {SPOOL_HEAD(mapping, SPOOL_MAPPING), sample_log_string(name),
                                    entry->l_addr, module.start, module.end};
    struct stat status;
    if (stat(name, &status) == 0) {
        struct spool_module file = {SPOOL_HEAD(module, SPOOL_MODULE), mapping.path,
                                    (uint64_t)status.st_size, (uint64_t)status.st_mtime};
        if (!sample_log_append(&file.head))
            return;
    }
    if (mapping.path && sample_log_append(&mapping.head))
        remember(modules, module);
}

struct loaded {
    struct link_map entry;
    char name[1024];
    uint64_t identity;
};

static bool read_entry(uintptr_t address, struct loaded *loaded)
{
    if (!peek(address, &loaded->entry, sizeof loaded->entry))
        return false;
    char *name = loaded->name;
    name[peek_some((uintptr_t)loaded->entry.l_name, name, sizeof loaded->name - 1)] = '\0';
    loaded->identity = hash_mix(hash_bytes(name, strlen(name)), loaded->entry.l_addr);
    return true;
}

void modules_refresh(struct modules *modules)
{
    struct loaded loaded;
    uintptr_t at = modules->program.list;
    for (int count = 0; count < MOST_MODULES && read_entry(at, &loaded);
         count++, at = (uintptr_t)loaded.entry.l_next) {
        if (!is_remembered(modules, loaded.identity))
            add_module(modules, &loaded.entry, count == 0, loaded.name, loaded.identity);
        modules->last_address = loaded.entry.l_next ? 0 : at;
        modules->last_identity = loaded.identity;
    }
}

bool modules_have_changed(const struct modules *modules)
{
    struct loaded last;
    return modules->last_address && (!read_entry(modules->last_address, &last) ||
                                     last.entry.l_next || last.identity != modules->last_identity);
}
