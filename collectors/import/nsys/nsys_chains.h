/* An export's stacks: its tables of call chains, and the frames of its Python samples. */
#ifndef GPUGAP_IMPORT_NSYS_CHAINS_H
#define GPUGAP_IMPORT_NSYS_CHAINS_H

#include "collectors/import/symbols/call_site.h"
#include "nsys_ids.h"
#include "src/trace/scan.h"

struct chain_link {
    int64_t chain;
    uint32_t depth, frame;
};

struct chain_frame {
    int64_t symbol, module; /* the key */
    struct named_frame named;
};

/* All zeros, but for `strings`, is empty. */
struct nsys_chains {
    const struct nsys_strings *strings;
    struct names names;
    TABLE(struct chain_frame) frames;
    ARRAY(struct chain_link) links; /* by chain, then depth */
};

void nsys_chains_deinit(struct nsys_chains *chains);

/* Replaces those that it holds. */
MUST_CHECK struct error *nsys_chains_read(struct nsys_chains *chains, struct database *database,
                                          const char *table);

/* The same for chains with the same frames; 0 if it has none. */
uint64_t nsys_chains_digest(const struct nsys_chains *chains, int64_t chain);

/* Adds a chain's frames, and those in a Python sample's JSON. */
void nsys_chains_name(struct nsys_chains *chains, int64_t chain, const char *python,
                      struct thread_stack *stack);

#endif
