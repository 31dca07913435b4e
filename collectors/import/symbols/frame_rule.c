#include "frame_rule.h"

#if defined HAVE_LIBDW && defined __x86_64__
#include <dwarf.h>
#include <elfutils/libdwfl.h>

enum { DWARF_BP = 6, DWARF_SP = 7, DWARF_RETURN = 16, PROLOGUE_BYTES = 64 };

static size_t read_code(Dwfl_Module *module, Dwarf_Addr address, const unsigned char **code)
{
    Dwarf_Addr bias;
    Elf_Scn *section = dwfl_module_address_section(module, &address, &bias);
    Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
    if (!data || !data->d_buf || address >= data->d_size)
        return 0;
    *code = (const unsigned char *)data->d_buf + address;
    return (size_t)min64(PROLOGUE_BYTES, (int64_t)(data->d_size - address));
}

/* The operand of the first "sub rsp" from `address` on. */
static int32_t reserved_between(Dwfl_Module *module, Dwarf_Addr address, Dwarf_Addr end)
{
    const unsigned char *code = NULL;
    size_t size = read_code(module, address, &code);
    for (size_t at = 0; at + 7 <= size && address + at < end; at++) {
        int32_t wide;
        memcpy(&wide, code + at + 3, sizeof wide);
        if (memcmp(code + at, "\x48\x83\xec", 3) == 0)
            return code[at + 3] & 0x7f;
        if (memcmp(code + at, "\x48\x81\xec", 3) == 0)
            return wide > 0 ? wide : 0;
    }
    return 0;
}

static bool is_based_on(Dwarf_Frame *frame, unsigned number, int32_t *offset)
{
    Dwarf_Op *steps;
    size_t count;
    if (dwarf_frame_cfa(frame, &steps, &count) != 0 || count != 1 || steps->atom != DW_OP_bregx ||
        steps->number != number)
        return false;
    *offset = (int32_t)steps->number2;
    return true;
}

/* Where a register is saved, from the caller's stack pointer; else 0. */
static int32_t saved_at(Dwarf_Frame *frame, int number)
{
    Dwarf_Op room[3], *steps;
    size_t count;
    return dwarf_frame_register(frame, number, room, &steps, &count) == 0 && count == 2 &&
                   steps[0].atom == DW_OP_call_frame_cfa && steps[1].atom == DW_OP_plus_uconst
               ? (int32_t)steps[1].number
               : 0;
}

/* Registers are pushed after the frame pointer is set, and their rules hold from further on. */
static int32_t least_size(Dwfl_Module *module, Dwarf_CFI *table, Dwarf_Addr bias, Dwarf_Frame *body,
                          Dwarf_Addr address)
{
    enum { MOST_ROWS = 16 };
    int32_t lowest = 0, offset;
    for (int number = 0; number < DWARF_RETURN; number++)
        lowest = (int32_t)min64(lowest, saved_at(body, number));
    Dwarf_Addr start, prologue;
    dwarf_frame_info(body, &prologue, NULL, NULL);
    for (int rows = 0; rows < MOST_ROWS; rows++) {
        OWNED Dwarf_Frame *earlier = NULL;
        if (dwarf_cfi_addrframe(table, prologue - 1, &earlier) != 0 ||
            dwarf_frame_info(earlier, &start, NULL, NULL) < 0 ||
            (!is_based_on(earlier, DWARF_BP, &offset) && saved_at(earlier, DWARF_BP) &&
             is_based_on(earlier, DWARF_SP, &offset) && offset > 8))
            break;
        prologue = start;
    }
    return (int32_t)max64(0, -lowest - 16) + reserved_between(module, prologue + bias, address);
}

struct frame_rule frame_rule_at(struct binary *binary, uint64_t address)
{
    Dwfl_Module *module = binary_module(binary);
    Dwarf_Addr bias;
    Dwarf_CFI *table = dwfl_module_eh_cfi(module, &bias);
    OWNED Dwarf_Frame *frame = NULL;
    if (!table || dwarf_cfi_addrframe(table, address - bias, &frame) != 0)
        return (struct frame_rule){RULE_UNKNOWN};
    struct frame_rule rule = {RULE_OUTERMOST, .saved_bp = saved_at(frame, DWARF_BP)};
    if (saved_at(frame, DWARF_RETURN) != -8)
        return rule;
    rule.kind = is_based_on(frame, DWARF_SP, &rule.offset)   ? RULE_FROM_SP
                : is_based_on(frame, DWARF_BP, &rule.offset) ? RULE_FROM_BP
                                                             : RULE_UNKNOWN;
    if (rule.kind == RULE_FROM_BP)
        rule.least_size = least_size(module, table, bias, frame, address);
    return rule;
}
#else
struct frame_rule frame_rule_at(struct binary *binary, uint64_t address)
{
    (void)binary, (void)address;
    return (struct frame_rule){RULE_UNKNOWN};
}
#endif
