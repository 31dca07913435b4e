/* One spool's strings and stacks, and the sites that wait for their calls to arrive. */
#ifndef GPUGAP_IMPORT_SPOOL_SITES_H
#define GPUGAP_IMPORT_SPOOL_SITES_H

#include "collectors/import/symbols/call_site.h"
#include "collectors/spool_format.h"

struct spool_text {
    uint64_t id;
    const char *text;
    uint64_t module_bytes, module_modified; /* where it is a module's path */
};

struct spool_frames {
    uint64_t id;
    void *frames;
    size_t size;
};

struct stack_site {
    uint64_t stacks[2];
    uint32_t site;
    bool lacks_stack;
};

struct pending_site {
    uint32_t correlation, site;
};

/* All zeros is empty. */
struct spool_sites {
    struct names names;
    TABLE(struct spool_text) texts;
    TABLE(struct spool_frames) stacks;
    TABLE(struct stack_site) sites;
    TABLE(struct pending_site) pending[2]; /* the newer, the older: bounded however long the run */
};

void spool_sites_deinit(struct spool_sites *sites);

void spool_sites_define_text(struct spool_sites *sites, uint64_t id, const char *text, size_t size);
void spool_sites_define_module(struct spool_sites *sites, const struct spool_module *module);
void spool_sites_define_stack(struct spool_sites *sites, uint64_t id, const void *frames,
                              size_t size);

/* "" if it was never defined. */
const char *spool_sites_text(const struct spool_sites *sites, uint64_t id);

struct module_identity spool_sites_module(const struct spool_sites *sites, uint64_t path);

/* Adds the frames of two of its stacks. */
void spool_sites_name(const struct spool_sites *sites, uint64_t native_stack, uint64_t python_stack,
                      struct symbolizer *symbolizer, struct thread_stack *stack);

void spool_sites_expect(struct spool_sites *sites, const struct spool_site *site,
                        struct symbolizer *symbolizer, struct trace *trace);

/* The site for the call with this id, or 0. */
uint32_t spool_sites_claim(struct spool_sites *sites, uint32_t correlation);

#endif
