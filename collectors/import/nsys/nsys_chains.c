#include "nsys_chains.h"

#include "src/base/cpp_name.h"
#include "src/base/sort.h"
#include "src/trace/packages.h"

void nsys_chains_deinit(struct nsys_chains *chains)
{
    names_deinit(&chains->names);
    table_deinit(&chains->frames);
    array_deinit(&chains->links);
}

/* A frame with no symbol has its address for a name, which says nothing once the process is gone.
 */
static struct error *read_link(void *context, const struct value *values)
{
    struct nsys_chains *chains = context;
    const char *symbol = nsys_string(chains->strings, value_int(values[1])),
               *module = nsys_string(chains->strings, value_int(values[2]));
    bool is_bare = starts_with(symbol, "0x");
    const int64_t key[] = {is_bare ? -1 : value_int(values[1]), value_int(values[2])};
    uint32_t number = TABLE_INTERN(&chains->frames, &key);
    struct named_frame *frame = &chains->frames.items[number].named;
    if (!frame->function) {
        TEXT(function);
        cpp_name_qualified(&function, is_bare ? "" : symbol);
        bool is_shown = module[0] != '[' && module_role(module) != MODULE_HIDDEN;
        *frame = (struct named_frame){names_keep(&chains->names, function.data), "",
                                      is_shown ? module : "", 0};
    }
    if (frame->module[0])
        *ARRAY_PUSH(&chains->links) =
            (struct chain_link){value_int(values[0]), (uint32_t)value_int(values[3]), number};
    return NULL;
}

COMPARE(compare_links, struct chain_link)
{
    ORDER_BY(a->chain, b->chain);
    ORDER_BY(a->depth, b->depth);
    return 0;
}

struct error *nsys_chains_read(struct nsys_chains *chains, struct database *database,
                               const char *table)
{
    chains->links.count = 0;
    TRY(database_scan(database, table, "id? symbol? module? stackDepth?", read_link, chains));
    ARRAY_SORT(&chains->links, compare_links, NULL);
    return NULL;
}

static size_t find_chain(const struct nsys_chains *chains, int64_t chain, size_t *end)
{
    size_t first = 0;
    SKIP_WHILE(first, chains->links.count, chains->links.items[at].chain < chain);
    for (*end = first; *end < chains->links.count && *end < first + DEEPEST_STACK &&
                       chains->links.items[*end].chain == chain;)
        ++*end;
    return first;
}

uint64_t nsys_chains_digest(const struct nsys_chains *chains, int64_t chain)
{
    uint64_t digest = 0;
    for (size_t end, at = find_chain(chains, chain, &end); at < end; at++)
        digest = ((digest ^ digest >> 29) + chains->links.items[at].frame + 1) *
                 UINT64_C(0x9e3779b97f4a7c15);
    return digest;
}

/* The number after `key`, in the object that `frame` begins. */
static int64_t number_in(const char *frame, const char *key)
{
    const char *found = memmem(frame, strcspn(frame, "}"), key, strlen(key));
    return found ? strtoll(found + strlen(key), NULL, 10) : 0;
}

/* They are escaped for HTML, as in "&lt;module&gt;". */
static const char *python_name(struct nsys_chains *chains, int64_t id)
{
    static const char *const entities[] = {"&lt;", "&gt;", "&amp;", "&quot;"};
    TEXT(name);
    for (const char *at = nsys_string(chains->strings, id); *at;) {
        size_t which = 0;
        while (which < COUNT_OF(entities) && !starts_with(at, entities[which]))
            which++;
        bool is_plain = which == COUNT_OF(entities);
        text_append(&name, is_plain ? at : &"<>&\""[which], 1);
        at += is_plain ? 1 : strlen(entities[which]);
    }
    return names_keep(&chains->names, name.data);
}

void nsys_chains_name(struct nsys_chains *chains, int64_t chain, const char *python,
                      struct thread_stack *stack)
{
    for (size_t end, at = find_chain(chains, chain, &end); at < end; at++)
        *ARRAY_PUSH(&stack->native.all) = chains->frames.items[chains->links.items[at].frame].named;
    for (const char *frame = strstr(python, "\"Frames\"");
         frame && (frame = strchr(frame + 1, '{')) && stack->python.all.count < DEEPEST_STACK;)
        *ARRAY_PUSH(&stack->python.all) =
            (struct named_frame){python_name(chains, number_in(frame, "\"Function\":")),
                                 python_name(chains, number_in(frame, "\"File\":")), "",
                                 (uint32_t)number_in(frame, "\"Line\":")};
}
