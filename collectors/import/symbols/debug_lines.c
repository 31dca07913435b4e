#include "debug_lines.h"

#ifdef HAVE_LIBDW
#include <dwarf.h>
#include <elfutils/libdw.h>

#include "src/base/text.h"

const bool debug_lines_supported = true;

enum { MAX_INLINING = 128, MAX_NESTING = 256 };

struct unit_range {
    uint64_t start, end;
    Dwarf_Die unit;
};

struct debug_lines {
    Dwarf *dwarf;
    ARRAY(struct unit_range) ranges;
};

/* The units are walked, since libdw's own look-up needs .debug_aranges, which Clang leaves out. */
struct debug_lines *debug_lines_create(int descriptor)
{
    Dwarf *dwarf = dwarf_begin(descriptor, DWARF_C_READ);
    if (!dwarf)
        return NULL;
    struct debug_lines *lines = allocate(1, sizeof *lines);
    lines->dwarf = dwarf;
    Dwarf_Die unit;
    for (Dwarf_CU *at = NULL; dwarf_get_units(dwarf, at, &at, NULL, NULL, &unit, NULL) == 0;) {
        Dwarf_Addr base, start, end;
        for (ptrdiff_t next = 0; (next = dwarf_ranges(&unit, next, &base, &start, &end)) > 0;)
            if (start > 1) /* code that the linker dropped is left at 0 or 1 */
                *ARRAY_PUSH(&lines->ranges) = (struct unit_range){start, end, unit};
    }
    return lines;
}

void debug_lines_destroy(struct debug_lines *lines)
{
    if (!lines)
        return;
    dwarf_end(lines->dwarf);
    array_deinit(&lines->ranges);
    free(lines);
}

struct scopes {
    Dwarf_Die functions[MAX_INLINING]; /* outermost first */
    size_t count;
};

/* A lambda's code is described inside the function that defines it, so those are searched too. */
static bool find_scopes(Dwarf_Die *parent, uint64_t address, int depth, struct scopes *scopes)
{
    Dwarf_Die child;
    if (depth > MAX_NESTING || dwarf_child(parent, &child) != 0)
        return false;
    do {
        int tag = dwarf_tag(&child);
        bool function = tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine;
        if ((function || tag == DW_TAG_lexical_block) && dwarf_haspc(&child, address) == 1) {
            if (function && scopes->count < MAX_INLINING)
                scopes->functions[scopes->count++] = child;
            find_scopes(&child, address, depth + 1, scopes);
            return true;
        }
        if (scopes->count == 0 && tag != DW_TAG_inlined_subroutine &&
            find_scopes(&child, address, depth + 1, scopes))
            return true;
    } while (dwarf_siblingof(&child, &child) == 0);
    return false;
}

static const char *string_attribute(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static Dwarf_Word number_attribute(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    dwarf_formudata(dwarf_attr(die, name, &attribute), &number);
    return number;
}

static Dwarf_Die declaration_of(Dwarf_Die die)
{
    Dwarf_Attribute attribute;
    for (int step = 0; step < 4 && (dwarf_attr(&die, DW_AT_abstract_origin, &attribute) ||
                                    dwarf_attr(&die, DW_AT_specification, &attribute));
         step++)
        dwarf_formref_die(&attribute, &die);
    return die;
}

/* A lambda is named after the function that it was written in. */
static const char *function_name(Dwarf_Die *function)
{
    const char *name = string_attribute(function, DW_AT_linkage_name);
    if (name)
        return name;
    name = string_attribute(function, DW_AT_name);
    if (!name || !starts_with(name, "operator()"))
        return name;
    Dwarf_Die declaration = declaration_of(*function), *around = NULL;
    int count = dwarf_getscopes_die(&declaration, &around);
    for (int i = 1; i < count && starts_with(name, "operator()"); i++)
        if (dwarf_tag(&around[i]) == DW_TAG_subprogram && dwarf_diename(&around[i]))
            name = dwarf_diename(&around[i]);
    if (count > 0)
        free(around);
    return name;
}

size_t debug_lines_find(struct debug_lines *lines, uint64_t address, struct source_frame *frames,
                        size_t room)
{
    Dwarf_Die *unit = NULL;
    ARRAY_EACH (range, &lines->ranges)
        if (!unit && range->start <= address && address < range->end)
            unit = &range->unit;
    Dwarf_Line *line = unit ? dwarf_getsrc_die(unit, address) : NULL;
    Dwarf_Files *files;
    int number = 0;
    if (!line || dwarf_lineno(line, &number) != 0 || dwarf_getsrcfiles(unit, &files, NULL) != 0)
        return 0;
    struct scopes scopes = {.count = 0};
    find_scopes(unit, address, 0, &scopes);

    struct source_frame frame = {NULL, string_attribute(unit, DW_AT_comp_dir),
                                 dwarf_linesrc(line, NULL, NULL), (uint32_t)number};
    frames[0] = frame;
    size_t count = 0;
    /* An inlined function records where, in the one around it, it was called. */
    for (; count < scopes.count && count < room; count++) {
        Dwarf_Die *function = &scopes.functions[scopes.count - 1 - count];
        frame.function = function_name(function);
        frames[count] = frame;
        frame.file = dwarf_filesrc(files, number_attribute(function, DW_AT_call_file), NULL, NULL);
        frame.line = (uint32_t)number_attribute(function, DW_AT_call_line);
    }
    return count ? count : 1;
}
#else
const bool debug_lines_supported = false;

struct debug_lines *debug_lines_create(int descriptor)
{
    (void)descriptor;
    return NULL;
}

void debug_lines_destroy(struct debug_lines *lines)
{
    (void)lines;
}

size_t debug_lines_find(struct debug_lines *lines, uint64_t address, struct source_frame *frames,
                        size_t room)
{
    (void)lines, (void)address, (void)frames, (void)room;
    return 0;
}
#endif
