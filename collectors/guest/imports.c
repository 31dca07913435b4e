#include "imports.h"

#include <dlfcn.h>
#include <link.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#if defined(__x86_64__)
enum { CALL_SLOT = R_X86_64_JUMP_SLOT, ADDRESS_SLOT = R_X86_64_GLOB_DAT };
#elif defined(__aarch64__)
enum { CALL_SLOT = R_AARCH64_JUMP_SLOT, ADDRESS_SLOT = R_AARCH64_GLOB_DAT };
#else
enum { CALL_SLOT = -1, ADDRESS_SLOT = -1 }; /* no slot matches, and nothing is redirected */
#endif

static const struct import *wanted;
static unsigned defined; /* a bit for each of those that an earlier module defines */

struct module {
    uintptr_t base;
    uintptr_t sealed_start, sealed_end; /* the pages made read-only after relocation */
    uintptr_t dynamic[DT_NUM];          /* by tag */
    size_t relative_count;              /* these relocations come first, and name no symbol */
    uintptr_t hashes;                   /* its GNU hash table, or 0 */
    const struct dl_phdr_info *loaded;
};

/* The loader adds the base to these entries, except in a dynamic section that it cannot write. */
static void *address_in(const struct module *module, uintptr_t address)
{
    return (void *)(address < module->base ? module->base + address : address);
}

static void *table_of(const struct module *module, int tag)
{
    return address_in(module, module->dynamic[tag]);
}

static uintptr_t page_of(uintptr_t address)
{
    return address & -(uintptr_t)getpagesize();
}

static void redirect(const struct module *module, uintptr_t slot, void (*target)(void))
{
    void *page = (void *)page_of(slot);
    bool sealed = slot >= module->sealed_start && slot < module->sealed_end;
    if (sealed && mprotect(page, 1, PROT_READ | PROT_WRITE) != 0)
        return;
    *(volatile uintptr_t *)slot = (uintptr_t)target;
    if (sealed)
        mprotect(page, 1, PROT_READ);
}

static void redirect_in_table(const struct module *module, int table, int size, size_t first)
{
    const Elf64_Rela *relocations = table_of(module, table);
    const Elf64_Sym *symbols = table_of(module, DT_SYMTAB);
    const char *names = table_of(module, DT_STRTAB);
    for (size_t i = first; i < module->dynamic[size] / sizeof *relocations; i++) {
        int type = (int)ELF64_R_TYPE(relocations[i].r_info);
        if (type != CALL_SLOT && type != ADDRESS_SLOT)
            continue;
        const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(relocations[i].r_info)];
        /* A module that defines the function is where our own call of it leads. */
        for (const struct import *import = wanted; import->name && symbol->st_shndx == SHN_UNDEF;
             import++)
            if (strcmp(names + symbol->st_name, import->name) == 0)
                redirect(module, module->base + relocations[i].r_offset, import->replacement);
    }
}

/* Its definition of that name, found as the loader finds it; or NULL. */
static Elf64_Sym *find_export(const struct module *module, const char *name)
{
    const struct {
        uint32_t bucket_count, first_symbol, filter_words, shift;
        uint64_t filter[];
    } *head = address_in(module, module->hashes);
    const uint32_t *buckets = (const void *)&head->filter[head->filter_words],
                   *chain = buckets + head->bucket_count;
    uint32_t hash = 5381;
    for (const char *at = name; *at; at++)
        hash = hash * 33 + (unsigned char)*at;
    Elf64_Sym *symbols = table_of(module, DT_SYMTAB);
    const char *names = table_of(module, DT_STRTAB);
    for (uint32_t i = head->bucket_count ? buckets[hash % head->bucket_count] : 0; i; i++) {
        if (symbols[i].st_shndx != SHN_UNDEF && strcmp(names + symbols[i].st_name, name) == 0)
            return &symbols[i];
        if (chain[i - head->first_symbol] & 1)
            break;
    }
    return NULL;
}

static int protection_at(const struct module *module, uintptr_t address)
{
    for (unsigned i = 0; i < module->loaded->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->loaded->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD &&
            address - module->base - segment->p_vaddr < segment->p_memsz)
            return PROT_READ | (segment->p_flags & PF_W ? PROT_WRITE : 0) |
                   (segment->p_flags & PF_X ? PROT_EXEC : 0);
    }
    return PROT_NONE;
}

/* Modules that are loaded later are bound by the first definition, even before they start. */
static void redirect_exports(const struct module *module)
{
    for (unsigned i = 0; module->hashes && wanted[i].name; i++) {
        Elf64_Sym *symbol = defined >> i & 1 ? NULL : find_export(module, wanted[i].name);
        if (!symbol)
            continue;
        defined |= 1u << i;
        uintptr_t slot = (uintptr_t)&symbol->st_value;
        int protection = protection_at(module, slot);
        if (ELF64_ST_TYPE(symbol->st_info) != STT_FUNC || protection == PROT_NONE ||
            mprotect((void *)page_of(slot), 1, protection | PROT_WRITE) != 0)
            continue;
        *(volatile Elf64_Addr *)slot = (uintptr_t)wanted[i].replacement - module->base;
        mprotect((void *)page_of(slot), 1, protection);
    }
}

static void redirect_in_module(const struct dl_phdr_info *loaded)
{
    struct module module = {.base = loaded->dlpi_addr, .loaded = loaded};
    for (unsigned i = 0; i < loaded->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &loaded->dlpi_phdr[i];
        uintptr_t start = module.base + segment->p_vaddr;
        if (segment->p_type == PT_LOAD && (uintptr_t)imports_redirect - start < segment->p_memsz)
            return; /* the collector itself */
        if (segment->p_type == PT_GNU_RELRO) {
            module.sealed_start = page_of(start);
            module.sealed_end = page_of(start + segment->p_memsz);
        }
        if (segment->p_type != PT_DYNAMIC)
            continue;
        for (const ElfW(Dyn) *entry = (const void *)start; entry->d_tag != DT_NULL; entry++)
            if (entry->d_tag == DT_RELACOUNT)
                module.relative_count = entry->d_un.d_val;
            else if (entry->d_tag == DT_GNU_HASH)
                module.hashes = entry->d_un.d_ptr;
            else if ((size_t)entry->d_tag < DT_NUM)
                module.dynamic[entry->d_tag] = entry->d_un.d_val;
    }
    if (module.dynamic[DT_PLTREL] == DT_RELA)
        redirect_in_table(&module, DT_JMPREL, DT_PLTRELSZ, 0);
    redirect_in_table(&module, DT_RELA, DT_RELASZ, module.relative_count);
    redirect_exports(&module);
}

static int count_loads(struct dl_phdr_info *loaded, size_t size, void *loads)
{
    (void)size;
    *(unsigned long long *)loads = loaded->dlpi_adds;
    return 1;
}

static int redirect_unless_loading(struct dl_phdr_info *loaded, size_t size, void *loads)
{
    (void)size;
    if (loaded->dlpi_adds != *(unsigned long long *)loads)
        return 1;
    redirect_in_module(loaded);
    return 0;
}

/*
 * A module is listed while another thread still relocates it, and must not be touched then. dladdr
 * waits for that thread, so all are ready if none has been added since before it.
 */
void imports_redirect(const struct import *imports)
{
    enum { TRIES = 16 };
    wanted = imports;
    for (int i = 0; i < TRIES; i++) {
        unsigned long long loads = 0;
        defined = 0;
        dl_iterate_phdr(count_loads, &loads);
        dladdr(&wanted, &(Dl_info){0});
        if (dl_iterate_phdr(redirect_unless_loading, &loads) == 0)
            return;
    }
}
