#include "rank_calls.h"

/*
 * From the MPI standard, the sonames of Open MPI, MPICH and their transports, NCCL's nccl.h, and
 * PyTorch's torch/csrc/distributed/c10d. The first row that fits holds.
 */
static const struct known_call {
    const char *functions, *modules;
    enum rank_call kind;
    const char *name;
} known_calls[] = {
    {"MPI_File_*|PMPI_File_*", "", RANK_CALL_FILE},
    {"MPI_*|PMPI_*|gloo:[a-z]*|mpi:[a-z]*", "", RANK_CALL_SPINS},
    {"ncclCommInit*|ncclCommSplit|ncclCommFinalize|ncclCommDestroy", "", RANK_CALL_SPINS},
    {"c10d::Reducer::finalize_backward", "", RANK_CALL_GRADIENTS, "all-reduce of gradients"},
    {"c10d::Work::wait|c10d::ProcessGroup*::*Work*::wait*", "", RANK_CALL_BLOCKS, "Work.wait"},
    {"gloo::*", "", RANK_CALL_INSIDE, "gloo"},
    {"", "libmpi.*|libmpich*|libmpi_*|libopen-pal*|mca_pml_*|mca_btl_*|mca_coll_*|libuc[pts].*",
     RANK_CALL_INSIDE, "MPI"},
};

static const struct known_call *find_call(const struct trace *trace, const struct frame *frame)
{
    static const char *const starts[] = {
        "MPI_", "PMPI_", "gloo:", "mpi:", "ncclComm", "c10d::", NULL};
    const char *function = trace_name(trace, frame->function),
               *module = trace_name(trace, frame->module);
    /* Most frames are none, and globs are slow. */
    bool may_be_named = starts_with_any(function, starts),
         may_be_inside = starts_with(module, "mca_") || strstr(module, "mpi") ||
                         starts_with(module, "libopen-") || starts_with(module, "libuc");
    for (const struct known_call *known = known_calls;
         (may_be_named || may_be_inside) && known < known_calls + COUNT_OF(known_calls); known++)
        if (is_among(function, known->functions) && is_among(module, known->modules))
            return known;
    return NULL;
}

enum rank_call rank_call_of(const struct trace *trace, const struct frame *frame)
{
    const struct known_call *known = find_call(trace, frame);
    return known ? known->kind : RANK_CALL_NONE;
}

const char *rank_call_name(const struct trace *trace, const struct frame *frame)
{
    const struct known_call *known = find_call(trace, frame);
    const char *function = trace_name(trace, frame->function);
    return known && known->name ? known->name : function + starts_with(function, "PMPI_");
}
