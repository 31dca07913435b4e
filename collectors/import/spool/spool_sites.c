#include "spool_sites.h"

#include "src/trace/packages.h"

/* More calls than CUPTI can hold back. */
enum { PENDING_LIMIT = 1 << 18 };

void spool_sites_deinit(struct spool_sites *sites)
{
    ARRAY_EACH (stack, &sites->stacks)
        release(stack->frames);
    names_deinit(&sites->names);
    table_deinit(&sites->texts);
    table_deinit(&sites->stacks);
    table_deinit(&sites->sites);
    table_deinit(&sites->pending[0]);
    table_deinit(&sites->pending[1]);
}

void spool_sites_define_text(struct spool_sites *sites, uint64_t id, const char *text, size_t size)
{
    uint32_t name = names_intern(&sites->names, text, strnlen(text, size));
    TABLE_ROW(&sites->texts, &id)->text = names_get(&sites->names, name);
}

void spool_sites_define_module(struct spool_sites *sites, const struct spool_module *module)
{
    struct spool_text *text = TABLE_ROW(&sites->texts, &module->path);
    text->module_bytes = module->bytes;
    text->module_modified = module->modified;
}

void spool_sites_define_stack(struct spool_sites *sites, uint64_t id, const void *frames,
                              size_t size)
{
    struct spool_frames *stack = TABLE_ROW(&sites->stacks, &id);
    if (!stack->frames) {
        stack->frames = memcpy(allocate(size, 1), frames, size);
        stack->size = size;
    }
}

static struct spool_text find_text(const struct spool_sites *sites, uint64_t id)
{
    uint32_t row = TABLE_FIND(&sites->texts, &id);
    return row != NONE && sites->texts.items[row].text ? sites->texts.items[row]
                                                       : (struct spool_text){.text = ""};
}

const char *spool_sites_text(const struct spool_sites *sites, uint64_t id)
{
    return find_text(sites, id).text;
}

static struct spool_frames find_stack(const struct spool_sites *sites, uint64_t id)
{
    uint32_t row = TABLE_FIND(&sites->stacks, &id);
    return row != NONE ? sites->stacks.items[row] : (struct spool_frames){0};
}

struct module_identity spool_sites_module(const struct spool_sites *sites, uint64_t path)
{
    struct spool_text found = find_text(sites, path);
    return (struct module_identity){found.text, found.module_bytes, found.module_modified};
}

static const char *copy_of(const struct symbolizer *symbolizer, const char *file)
{
    for (char *const *pair = symbolizer->copies; pair && pair[0] && pair[1]; pair += 2)
        if (strcmp(pair[0], file) == 0)
            return pair[1];
    return file;
}

void spool_sites_name(const struct spool_sites *sites, uint64_t native_stack, uint64_t python_stack,
                      struct symbolizer *symbolizer, struct thread_stack *stack)
{
    struct spool_frames found = find_stack(sites, native_stack);
    const struct spool_native_frame *native = found.frames;
    for (size_t i = 0; i < found.size / sizeof *native && i < DEEPEST_STACK; i++) {
        struct module_identity module = spool_sites_module(sites, native[i].module);
        if (module_role(module.path) == MODULE_HIDDEN)
            stack->has_hidden = true;
        else if (module.path[0])
            symbolizer_name(symbolizer, module, native[i].offset, &stack->native);
    }
    found = find_stack(sites, python_stack);
    const struct spool_python_frame *python = found.frames;
    for (size_t i = 0; i < found.size / sizeof *python && i < DEEPEST_STACK; i++)
        *ARRAY_PUSH(&stack->python.all) = (struct named_frame){
            spool_sites_text(sites, python[i].function),
            copy_of(symbolizer, spool_sites_text(sites, python[i].file)), "", python[i].line};
}

static uint32_t resolve(const struct spool_sites *sites, const struct spool_site *site,
                        struct symbolizer *symbolizer, struct trace *trace)
{
    CLEANUP(thread_stack_deinit) struct thread_stack stack = {0};
    spool_sites_name(sites, site->native_stack, site->python_stack, symbolizer, &stack);
    return call_site_add(&stack, trace);
}

void spool_sites_expect(struct spool_sites *sites, const struct spool_site *site,
                        struct symbolizer *symbolizer, struct trace *trace)
{
    const uint64_t stacks[] = {site->native_stack, site->python_stack};
    size_t known = sites->sites.count;
    struct stack_site *found = TABLE_ROW(&sites->sites, &stacks);
    /* At the start of a piece, a stack may be defined only after its first use. */
    if (sites->sites.count > known || found->lacks_stack) {
        found->lacks_stack = (stacks[0] && !find_stack(sites, stacks[0]).frames) ||
                             (stacks[1] && !find_stack(sites, stacks[1]).frames);
        found->site = resolve(sites, site, symbolizer, trace);
    }
    if (sites->pending[0].count == PENDING_LIMIT) {
        table_deinit(&sites->pending[1]);
        sites->pending[1].table = sites->pending[0].table;
        sites->pending[0].table = (struct table){0};
    }
    TABLE_ROW(&sites->pending[0], &site->correlation)->site = found->site;
}

uint32_t spool_sites_claim(struct spool_sites *sites, uint32_t correlation)
{
    for (size_t age = 0; age < COUNT_OF(sites->pending); age++) {
        uint32_t row = TABLE_FIND(&sites->pending[age], &correlation);
        if (row != NONE)
            return sites->pending[age].items[row].site;
    }
    return 0;
}
