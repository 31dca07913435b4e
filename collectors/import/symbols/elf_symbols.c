#include "elf_symbols.h"

#include <elf.h>
#include <sys/mman.h>

#include "src/base/sort.h"

static bool holds(const struct elf_symbols *symbols, uint64_t offset, uint64_t size)
{
    return offset <= symbols->size && size <= symbols->size - offset;
}

static bool read_at(const struct elf_symbols *symbols, uint64_t offset, void *out, size_t size)
{
    if (holds(symbols, offset, size))
        memcpy(out, symbols->image + offset, size);
    return holds(symbols, offset, size);
}

static void add_table(struct elf_symbols *symbols, const Elf64_Shdr *table,
                      const Elf64_Shdr *strings)
{
    if (strings->sh_size == 0 || !holds(symbols, strings->sh_offset, strings->sh_size) ||
        symbols->image[strings->sh_offset + strings->sh_size - 1] != '\0')
        return;
    Elf64_Sym symbol;
    for (uint64_t at = 0; at + sizeof symbol <= table->sh_size &&
                          read_at(symbols, table->sh_offset + at, &symbol, sizeof symbol);
         at += sizeof symbol)
        if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_size &&
            symbol.st_name < strings->sh_size)
            *ARRAY_PUSH(&symbols->functions) =
                (struct elf_symbol){symbol.st_value, symbol.st_size,
                                    symbols->image + strings->sh_offset + symbol.st_name};
}

COMPARE(compare_symbols, struct elf_symbol)
{
    ORDER_BY(a->start, b->start);
    return 0;
}

void elf_symbols_init(struct elf_symbols *symbols, int descriptor, size_t size)
{
    void *image = mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    *symbols = (struct elf_symbols){0};
    if (image == MAP_FAILED)
        return;
    *symbols = (struct elf_symbols){.image = image, .size = size};
    Elf64_Ehdr header;
    if (!read_at(symbols, 0, &header, sizeof header) ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64)
        return;
    Elf64_Shdr table, strings;
    for (unsigned i = 0; i < header.e_shnum &&
                         read_at(symbols, header.e_shoff + i * sizeof table, &table, sizeof table);
         i++)
        if ((table.sh_type == SHT_SYMTAB || table.sh_type == SHT_DYNSYM) &&
            read_at(symbols, header.e_shoff + table.sh_link * sizeof strings, &strings,
                    sizeof strings))
            add_table(symbols, &table, &strings);
    ARRAY_SORT(&symbols->functions, compare_symbols, NULL);
}

void elf_symbols_deinit(struct elf_symbols *symbols)
{
    if (symbols->image)
        munmap((void *)symbols->image, symbols->size);
    array_deinit(&symbols->functions);
}

const char *elf_symbols_find(const struct elf_symbols *symbols, uint64_t address)
{
    size_t low = 0;
    SKIP_WHILE(low, symbols->functions.count, symbols->functions.items[at].start <= address);
    const struct elf_symbol *symbol = low ? &symbols->functions.items[low - 1] : NULL;
    return symbol && address - symbol->start < symbol->size ? symbol->name : NULL;
}
