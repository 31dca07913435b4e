#include "foreign_program.h"

#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <unistd.h>

#include "collectors/guest/sampler/peek.h"

/* Far more than any sound program has. They keep a walk through torn memory short. */
enum { MOST_TAGS = 128, MOST_SEGMENTS = 32, LONGEST_CHAIN = 64 };

static void read_auxiliary_vector(struct foreign_program *program)
{
    char path[sizeof program->loaded.folder + sizeof "/auxv"];
    snprintf(path, sizeof path, "%s/auxv", program->loaded.folder);
    ElfW(auxv_t) entries[MOST_TAGS];
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return;
    ssize_t size = read(descriptor, entries, sizeof entries);
    close(descriptor);
    for (ssize_t i = 0; i < size / (ssize_t)sizeof entries[0]; i++)
        if (entries[i].a_type == AT_PHDR)
            program->loaded.headers = entries[i].a_un.a_val;
        else if (entries[i].a_type == AT_PHNUM)
            program->loaded.header_count = (uint16_t)entries[i].a_un.a_val;
        else if (entries[i].a_type == AT_RANDOM)
            program->mark_address = entries[i].a_un.a_val;
}

/* The value of that tag in a dynamic section, or 0. */
static uintptr_t dynamic_value(uintptr_t section, long tag)
{
    ElfW(Dyn) entries[MOST_TAGS];
    size_t count = peek_some(section, entries, sizeof entries) / sizeof entries[0];
    for (size_t i = 0; i < count && entries[i].d_tag != DT_NULL; i++)
        if (entries[i].d_tag == tag)
            return entries[i].d_un.d_ptr;
    return 0;
}

static uintptr_t find_loader_list(const struct loaded_program *loaded)
{
    ElfW(Phdr) segments[MOST_SEGMENTS];
    size_t count = loaded->header_count < MOST_SEGMENTS ? loaded->header_count : MOST_SEGMENTS;
    uintptr_t bias = 0, section = 0;
    if (!count || !peek(loaded->headers, segments, count * sizeof segments[0]))
        return 0;
    for (size_t i = 0; i < count; i++)
        if (segments[i].p_type == PT_PHDR)
            bias = loaded->headers - segments[i].p_vaddr;
        else if (segments[i].p_type == PT_DYNAMIC)
            section = segments[i].p_vaddr;
    struct r_debug debug;
    return section && peek(dynamic_value(bias + section, DT_DEBUG), &debug, sizeof debug)
               ? (uintptr_t)debug.r_map
               : 0;
}

/* glibc adds the load bias to these in place, where the section can be written. */
static uintptr_t table_of(const struct link_map *module, long tag)
{
    uintptr_t value = dynamic_value((uintptr_t)module->l_ld, tag);
    return value && value < module->l_addr ? value + module->l_addr : value;
}

static uint32_t peek_number(uintptr_t table, size_t index)
{
    uint32_t number = 0;
    return peek(table + index * sizeof number, &number, sizeof number) ? number : 0;
}

/* As dlsym, for one module: through its GNU hash table. Returns 0 if it defines no such name. */
static uintptr_t find_symbol(const struct link_map *module, const char *name)
{
    struct {
        uint32_t buckets, first_symbol, filter_words, shift;
    } head;
    uintptr_t table = table_of(module, DT_GNU_HASH);
    if (!peek(table, &head, sizeof head) || !head.buckets)
        return 0;
    uint32_t hash = 5381;
    for (const char *at = name; *at; at++)
        hash = hash * 33 + (unsigned char)*at;
    uintptr_t buckets = table + sizeof head + head.filter_words * sizeof(ElfW(Addr));
    uint32_t first = peek_number(buckets, hash % head.buckets);
    for (uint32_t at = first; first && at - first < LONGEST_CHAIN; at++) {
        uint32_t link = peek_number(buckets, (size_t)head.buckets + at - head.first_symbol);
        ElfW(Sym) symbol;
        char text[64];
        if ((link | 1) == (hash | 1) &&
            peek(table_of(module, DT_SYMTAB) + at * sizeof symbol, &symbol, sizeof symbol) &&
            peek(table_of(module, DT_STRTAB) + symbol.st_name, text, strlen(name) + 1) &&
            memcmp(text, name, strlen(name) + 1) == 0 && symbol.st_shndx != SHN_UNDEF)
            return module->l_addr + symbol.st_value;
        if (link & 1)
            break;
    }
    return 0;
}

/* Py_Version came with 3.11, and Py_NewRef with 3.10. */
static const struct python_layout *layout_in(const struct link_map *module)
{
    uintptr_t version = find_symbol(module, "Py_Version");
    long minor = version                            ? (long)(peek_word(version) >> 16 & 0xff)
                 : find_symbol(module, "Py_NewRef") ? 10
                                                    : 0;
    return python_layout_for(minor, find_symbol(module, PYTHON_FREE_THREADED_SIGN) != 0,
                             find_symbol(module, PYTHON_TRACING_SIGN) != 0);
}

/* The program comes first in the list, so its copy of a library's variable is the one found. */
static struct python find_python(uintptr_t list)
{
    struct python python = {0};
    struct link_map module;
    for (int count = 0;
         count < MOST_MODULES && !python.is_loaded && peek(list, &module, sizeof module);
         count++, list = (uintptr_t)module.l_next) {
        char name[512] = "";
        peek_some((uintptr_t)module.l_name, name, sizeof name - 1);
        if (count && !strstr(name, "libpython"))
            continue;
        python.code_type =
            python.code_type ? python.code_type : find_symbol(&module, "PyCode_Type");
        python.runtime = python.runtime ? python.runtime : find_symbol(&module, "_PyRuntime");
        python.is_loaded = find_symbol(&module, "Py_GetVersion") != 0;
        if (python.is_loaded && python.code_type && python.runtime)
            python.layout = layout_in(&module);
    }
    return python;
}

struct foreign_program foreign_program_read(uint32_t pid)
{
    struct foreign_program program = {0};
    snprintf(program.loaded.folder, sizeof program.loaded.folder, "/proc/%u", pid);
    read_auxiliary_vector(&program);
    program.mark = peek_word(program.mark_address);
    program.loaded.list = find_loader_list(&program.loaded);
    program.python = find_python(program.loaded.list);
    program.python.identity = pid;
    return program;
}

bool foreign_program_is_there(const struct foreign_program *program)
{
    return peek_word(program->mark_address) == program->mark;
}
