#include "modules.h"

#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#include "collectors/cupti/common.h"
#include "peek.h"
#include "sample_log.h"

enum { MOST_MODULES = 2048, MOST_SEGMENTS = 32 };

static struct module {
    uintptr_t start, end;
    uint64_t identity;   /* of its entry in the loader's list */
} modules[MOST_MODULES]; /* by start; none overlaps another */
static size_t module_count;
/* The end of the loader's list, where a new library goes, as it was at the last refresh. */
static uintptr_t last_address;
static uint64_t last_identity;

static size_t first_ending_after(uintptr_t address)
{
    size_t low = 0;
    for (size_t high = module_count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (modules[middle].end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool modules_hold_code(uintptr_t address)
{
    if (module_count == 0 || address < modules[0].start)
        return false;
    size_t at = first_ending_after(address);
    return at < module_count && modules[at].start <= address;
}

static void remember(struct module module)
{
    size_t first = first_ending_after(module.start), end = first;
    while (end < module_count && modules[end].start < module.end)
        end++;
    if (module_count - (end - first) == MOST_MODULES)
        return;
    memmove(&modules[first + 1], &modules[end], (module_count - end) * sizeof module);
    modules[first] = module;
    module_count += 1 - (end - first);
}

static bool is_remembered(uint64_t identity)
{
    for (size_t i = 0; i < module_count; i++)
        if (modules[i].identity == identity)
            return true;
    return false;
}

/* A library's ELF header lies at its load bias; the program's headers are where the kernel says. */
static bool find_code(uintptr_t bias, bool is_program, struct module *module)
{
    ElfW(Ehdr)
        header = {.e_phoff = getauxval(AT_PHDR) - bias, .e_phnum = (uint16_t)getauxval(AT_PHNUM)};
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

static void add_module(const struct link_map *entry, bool is_program, const char *name,
                       uint64_t identity)
{
    struct module module = {.identity = identity};
    if (!find_code(entry->l_addr, is_program, &module))
        return;
    char program[PATH_MAX] = "";
    if (is_program && readlink("/proc/self/exe", program, sizeof program - 1) > 0)
        name = program;
    /* The program may change its folder later. A name with no slash, as the vDSO's, is no file. */
    if (name[0] != '/' && strchr(name, '/') && realpath(name, program))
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
        remember(module);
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

void modules_refresh(void)
{
    struct loaded loaded;
    uintptr_t at = (uintptr_t)_r_debug.r_map;
    for (int count = 0; count < MOST_MODULES && read_entry(at, &loaded);
         count++, at = (uintptr_t)loaded.entry.l_next) {
        if (!is_remembered(loaded.identity))
            add_module(&loaded.entry, count == 0, loaded.name, loaded.identity);
        last_address = loaded.entry.l_next ? 0 : at;
        last_identity = loaded.identity;
    }
}

void modules_forget(void)
{
    module_count = 0;
}

bool modules_have_changed(void)
{
    struct loaded last;
    return last_address && (!read_entry(last_address, &last) || last.entry.l_next ||
                            last.identity != last_identity);
}
