#include "binary.h"

#ifdef HAVE_LIBDW
#include <dwarf.h>
#include <elfutils/libdwfl.h>

#include "src/base/sort.h"
#include "src/base/text.h"

const bool binaries_are_read = true;

enum { MAX_INLINING = 128, MAX_NESTING = 256 };

struct function_range {
    uint64_t start, end;
    const char *name;
};

struct unit_range {
    uint64_t start, end;
    Dwarf_Die unit;  /* with the lines */
    Dwarf_Die split; /* with the functions: the same, unless built with -gsplit-dwarf */
};

struct binary {
    Dwfl *session;
    Dwfl_Module *module;
    Dwarf_Addr debug_bias;
    ARRAY(struct function_range) functions; /* by start */
    ARRAY(struct unit_range) units;
};

/* Debug files are looked for on this machine only: a debuginfod server would hold up the trace. */
static int find_debug_file(Dwfl_Module *module, void **user, const char *name, Dwarf_Addr base,
                           const char *path, const char *link, GElf_Word checksum, char **found)
{
    static const char variable[] = "DEBUGINFOD_URLS";
    const char *setting = getenv(variable);
    OWNED char *servers = setting ? copy_string(setting) : NULL;
    unsetenv(variable);
    int descriptor =
        dwfl_standard_find_debuginfo(module, user, name, base, path, link, checksum, found);
    if (servers)
        setenv(variable, servers, 1);
    return descriptor;
}

COMPARE(compare_functions, struct function_range)
{
    ORDER_BY(a->start, b->start);
    return 0;
}

/* libdwfl's own look-up reads every symbol each time, and a framework has half a million. */
static void index_functions(struct binary *binary, Dwfl_Module *module)
{
    for (int i = 0, count = dwfl_module_getsymtab(module); i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr start;
        const char *name = dwfl_module_getsym_info(module, i, &symbol, &start, NULL, NULL, NULL);
        if (name && GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_size)
            *ARRAY_PUSH(&binary->functions) =
                (struct function_range){start, start + symbol.st_size, name};
    }
    ARRAY_SORT(&binary->functions, compare_functions, NULL);
}

/* The units are walked, since libdw's own look-up needs .debug_aranges, which Clang leaves out. */
static void index_units(struct binary *binary, Dwfl_Module *module)
{
    Dwarf *dwarf = dwfl_module_getdwarf(module, &binary->debug_bias);
    Dwarf_Die unit, split;
    uint8_t type;
    for (Dwarf_CU *at = NULL;
         dwarf && dwarf_get_units(dwarf, at, &at, NULL, &type, &unit, &split) == 0;) {
        Dwarf_Addr base, start, end;
        for (ptrdiff_t next = 0; (next = dwarf_ranges(&unit, next, &base, &start, &end)) > 0;)
            if (start > 1) /* code that the linker dropped is left at 0 or 1 */
                *ARRAY_PUSH(&binary->units) = (struct unit_range){
                    start, end, unit, type == DW_UT_skeleton && split.cu ? split : unit};
    }
}

struct binary *binary_create(const char *path, bool lines)
{
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = find_debug_file,
                                             .section_address = dwfl_offline_section_address};
    Dwfl *session = dwfl_begin(&callbacks);
    Dwfl_Module *module = session ? dwfl_report_elf(session, path, path, -1, 0, true) : NULL;
    if (!module || dwfl_report_end(session, NULL, NULL) != 0) {
        dwfl_end(session);
        return NULL;
    }
    struct binary *binary = allocate(1, sizeof *binary);
    binary->session = session;
    binary->module = module;
    index_functions(binary, module);
    if (lines)
        index_units(binary, module);
    return binary;
}

void binary_destroy(struct binary *binary)
{
    if (!binary)
        return;
    dwfl_end(binary->session);
    array_deinit(&binary->functions);
    array_deinit(&binary->units);
    release(binary);
}

struct Dwfl_Module *binary_module(const struct binary *binary)
{
    return binary->module;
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
        release(around);
    return name;
}

static size_t find_lines(struct binary *binary, uint64_t address, struct source_frame *frames,
                         size_t room)
{
    struct unit_range *found = NULL;
    ARRAY_EACH (range, &binary->units)
        if (!found && range->start <= address && address < range->end)
            found = range;
    Dwarf_Die *unit = found ? &found->unit : NULL;
    Dwarf_Line *line = unit ? dwarf_getsrc_die(unit, address) : NULL;
    Dwarf_Files *files;
    int number = 0;
    if (!line || dwarf_lineno(line, &number) != 0 || dwarf_getsrcfiles(unit, &files, NULL) != 0)
        return 0;
    struct scopes scopes = {.count = 0};
    find_scopes(&found->split, address, 0, &scopes);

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

size_t binary_find(struct binary *binary, uint64_t address, struct source_frame *frames,
                   size_t room)
{
    size_t count = find_lines(binary, address - binary->debug_bias, frames, room), low = 0;
    SKIP_WHILE(low, binary->functions.count, binary->functions.items[at].start <= address);
    if (low == 0 || address >= binary->functions.items[low - 1].end)
        return count;
    if (count == 0)
        frames[count++] = (struct source_frame){0};
    frames[count - 1].function = binary->functions.items[low - 1].name;
    return count;
}
#else
const bool binaries_are_read = false;

struct binary *binary_create(const char *path, bool lines)
{
    (void)path, (void)lines;
    return NULL;
}

void binary_destroy(struct binary *binary)
{
    (void)binary;
}

size_t binary_find(struct binary *binary, uint64_t address, struct source_frame *frames,
                   size_t room)
{
    (void)binary, (void)address, (void)frames, (void)room;
    return 0;
}
#endif
