#include "symbolizer.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "debug_lines.h"
#include "demangle.h"
#include "elf_symbols.h"
#include "internals.h"
#include "src/base/cpp_name.h"

struct open_module {
    struct module_identity identity; /* the key; its path is interned */
    bool tried, usable;
    int descriptor;
    struct elf_symbols symbols;
    struct debug_lines *lines;
};

struct named_frame {
    const char *function, *file;
    uint32_t line;
};

struct known_address {
    struct {
        uint64_t module, offset;
    } key;
    uint32_t first_frame, frame_count;
};

void symbolizer_deinit(struct symbolizer *symbolizer)
{
    ARRAY_EACH (module, &symbolizer->modules)
        if (module->usable) {
            debug_lines_destroy(module->lines);
            elf_symbols_deinit(&module->symbols);
            close(module->descriptor);
        }
    table_deinit(&symbolizer->modules);
    table_deinit(&symbolizer->addresses);
    array_deinit(&symbolizer->frames);
    names_deinit(&symbolizer->names);
}

static uint32_t open_module(struct symbolizer *symbolizer, struct module_identity identity)
{
    identity.path = names_keep(&symbolizer->names, identity.path);
    uint32_t index = TABLE_INTERN(&symbolizer->modules, &identity);
    struct open_module *module = &symbolizer->modules.items[index];
    struct stat status;
    if (!module->tried && stat(identity.path, &status) == 0 && S_ISREG(status.st_mode) &&
        (uint64_t)status.st_size == identity.bytes &&
        (uint64_t)status.st_mtime == identity.modified &&
        (module->descriptor = open(identity.path, O_RDONLY | O_CLOEXEC)) >= 0) {
        module->usable = true;
        elf_symbols_init(&module->symbols, module->descriptor, (size_t)status.st_size);
        if (!is_internal_module(identity.path))
            module->lines = debug_lines_create(module->descriptor);
    }
    module->tried = true;
    return index;
}

/* Joins the parts and resolves "." and "..". A path that stays relative loses its leading "..". */
static const char *clean_path(struct names *names, const char *folder, const char *file)
{
    OWNED char *joined =
        file[0] == '/' || !folder ? copy_string(file) : format_string("%s/%s", folder, file);
    bool absolute = joined[0] == '/';
    TEXT(path);
    for (char *rest = joined, *part; (part = strsep(&rest, "/"));) {
        if (strcmp(part, "..") == 0 && path.length) {
            path.length = (size_t)(strrchr(path.data, '/') - path.data);
            path.data[path.length] = '\0';
        } else if (part[0] && strcmp(part, ".") != 0 && strcmp(part, "..") != 0) {
            text_format(&path, "/%s", part);
        }
    }
    return names_keep(names, text_string(&path) + (path.length && !absolute));
}

static void add_frame(struct symbolizer *symbolizer, const struct source_frame *source)
{
    struct names *names = &symbolizer->names;
    TEXT(function);
    if (source->function) {
        /* GCC names a function's pieces "f.cold" and "f.constprop.0". */
        OWNED char *symbol = copy_string(source->function);
        symbol[strcspn(symbol, ".")] = '\0';
        uint32_t demangled = demangle_name(names, symbol);
        cpp_name_qualified(&function, names_get(names, demangled));
    }
    *ARRAY_PUSH(&symbolizer->frames) = (struct named_frame){
        names_keep(names, function.data),
        source->file ? clean_path(names, source->folder, source->file) : "", source->line};
}

/* The functions at a return address, innermost inlined one first; always at least one. */
static struct known_address name_address(struct symbolizer *symbolizer,
                                         const struct native_frame *frame)
{
    struct known_address address = {.key = {open_module(symbolizer, frame->module), frame->offset}};
    struct known_address *known = TABLE_ROW(&symbolizer->addresses, &address.key);
    if (known->frame_count)
        return *known;
    const struct open_module *module = &symbolizer->modules.items[address.key.module];
    uint64_t call = frame->offset - 1; /* the return address may be on the next line */
    struct source_frame sources[128] = {{0}};
    size_t count =
        module->lines ? debug_lines_find(module->lines, call, sources, COUNT_OF(sources)) : 0;
    count += count == 0;
    const char *symbol = module->usable ? elf_symbols_find(&module->symbols, call) : NULL;
    if (symbol)
        sources[count - 1].function = symbol;
    known->first_frame = (uint32_t)symbolizer->frames.count;
    known->frame_count = (uint32_t)count;
    for (size_t i = 0; i < count; i++)
        add_frame(symbolizer, &sources[i]);
    return *known;
}

static uint32_t native_site(struct symbolizer *symbolizer, const struct stack *stack,
                            struct trace *trace)
{
    const char *via = "";
    const struct native_frame *library_entry = NULL;
    ARRAY_EACH (frame, &stack->native) {
        const char *path = frame->module.path;
        if (!path[0] || is_internal_module(path)) {
            library_entry = path[0] && !is_plumbing_module(path) ? frame : NULL;
            continue;
        }
        if (library_entry) {
            uint32_t entry = name_address(symbolizer, library_entry).first_frame;
            via = symbolizer->frames.items[entry].function;
            library_entry = NULL;
        }
        struct known_address address = name_address(symbolizer, frame);
        for (uint32_t i = 0; i < address.frame_count; i++) {
            const struct named_frame *named = &symbolizer->frames.items[address.first_frame + i];
            if (is_internal_function(named->function, named->file)) {
                via = named->function;
                continue;
            }
            /* Without a name, the offset still tells sites apart, and addr2line can take it. */
            OWNED char *offset = format_string("+0x%" PRIx64, frame->offset - 1);
            bool direct = starts_with(via, "cuda") && !starts_with(via, "cuda::");
            return trace_site(
                trace,
                (struct site){.file = names_add(&trace->names, named->file),
                              .line = named->line,
                              .function = names_add(&trace->names,
                                                    named->function[0] ? named->function : offset),
                              .module = names_add(&trace->names, base_name(path)),
                              .via = direct ? 0 : names_add(&trace->names, via)});
        }
    }
    return 0;
}

/* The outermost PyTorch operator under the Python frame, named as PyTorch's profiler would. */
static void add_operator(struct text *out, struct symbolizer *symbolizer, const struct stack *stack)
{
    static const char prefix[] = "at::_ops::";
    const char *outermost = NULL;
    ARRAY_EACH (frame, &stack->native) {
        const char *module = base_name(frame->module.path);
        if (starts_with(module, "python") || starts_with(module, "libpython"))
            break;
        if (!starts_with(module, "libtorch_cpu"))
            continue;
        uint32_t first = name_address(symbolizer, frame).first_frame;
        const char *function = symbolizer->frames.items[first].function;
        if (starts_with(function, prefix))
            outermost = function + strlen(prefix);
    }
    if (!outermost)
        return;
    /* The overload is part of the symbol: "to_dtype_layout", "index_Tensor". */
    size_t length =
        starts_with(outermost, "to_") ? 2 : strcspn(outermost, ":ABCDEFGHIJKLMNOPQRSTUVWXYZ");
    length -= length > 0 && outermost[length] != ':' && outermost[length - 1] == '_';
    text_format(out, "aten::%.*s", (int)length, outermost);
}

static uint32_t python_site(struct symbolizer *symbolizer, const struct stack *stack,
                            struct trace *trace)
{
    ARRAY_EACH (frame, &stack->python) {
        if (is_internal_python(frame->file))
            continue;
        TEXT(via);
        add_operator(&via, symbolizer, stack);
        const char *called = frame > stack->python.items ? frame[-1].function : NULL;
        if (called && (!via.length || called[0] != '_'))
            text_format(&via, "%s%s", via.length ? " in " : "", called);
        return trace_site(trace,
                          (struct site){.file = names_add(&trace->names, frame->file),
                                        .line = frame->line,
                                        .function = names_add(&trace->names, frame->function),
                                        .via = names_add(&trace->names, via.data)});
    }
    return 0;
}

uint32_t symbolizer_site(struct symbolizer *symbolizer, const struct stack *stack,
                         struct trace *trace)
{
    uint32_t site = python_site(symbolizer, stack, trace);
    return site ? site : native_site(symbolizer, stack, trace);
}
