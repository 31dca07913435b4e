/* What the tables of advice are written in. */
#ifndef GPUGAP_ANALYZERS_ADVICE_ROWS_H
#define GPUGAP_ANALYZERS_ADVICE_ROWS_H

#include "clues.h"

/* As many as any row needs. */
enum { MOST_CLUES = 3 };

/* A fix's first row whose clues all hold is given, so its last row has none. */
struct advice {
    const char *fix; /* its form, or else its id; several are parted by '|' */
    const char *source;
    struct clue clues[MOST_CLUES];
    const char *text; /* PACKAGE stands for that of the first site */
    /* Those in tests/gpu/advice that follow it, parted by spaces; NULL if it names no option. */
    const char *trials;
};

/* Each ends with a row of zeros. */
extern const struct advice memory_advice[], wait_advice[], launch_advice[], call_advice[],
    host_advice[];
extern const struct advice *const advice_tables[]; /* ends with NULL */

/* clang-format off */
#define UNDER(package, names) {CLUE_UNDER, package, names}
#define AT(package, names) {CLUE_AT, package, names}
#define FIRST(names) {CLUE_FIRST, "", names}
#define USES(package, names) {CLUE_USES, package, names}
#define CALLS(names) {CLUE_CALLS, "", names}
#define DOES(what) {CLUE_ACTIVITY, .activity = ACTIVITY_##what}
#define IF(function) {CLUE_TEST, .test = (function)}
#define UNLESS(function) {CLUE_TEST, .test = (function), .is_negated = true}
#define IN(which) {CLUE_LANGUAGE, .language = LANGUAGE_##which}
#define MAKES(names) {CLUE_MAKES, "", names}
#define ALWAYS {CLUE_NONE}

/* For `trials`: the library or the machines were not at hand. */
#define UNTESTED ""

#define LIGHTNING "lightning|pytorch_lightning"
#define LIGHTNING_LOG "log|log_dict|update|to_item|__to_tensor"
#define GRAPH_LAUNCHES "cudaGraphLaunch|cuGraphLaunch|hipGraphLaunch"
#define THRUST_ELEMENT "thrust::reference::*|thrust::device_reference::*"

#define CUDA_API "CUDA Runtime API"
#define CUDA_SYNC "CUDA Runtime API: API synchronization behavior"
#define CUDA_GRAPHS "CUDA Programming Guide: CUDA Graphs"
#define CUDA_POOLS "CUDA Programming Guide: Stream Ordered Memory Allocator"
#define CUDA_TRANSFERS "CUDA Best Practices Guide: Data Transfer Between Host and Device"
#define THRUST "Thrust: thrust/system/cuda/detail/par.h, and its custom_temporary_allocation example"
#define TORCH_CUDA "PyTorch: CUDA semantics"
#define TORCH_TUNING "PyTorch: Performance Tuning Guide"
#define TORCH_PINNING "PyTorch: A guide on good usage of non_blocking and pin_memory()"
#define TORCH_COMPILE "PyTorch: torch.compile"
#define TORCH_DATA "PyTorch: torch.utils.data"
#define TRAINER "Transformers: TrainingArguments"
#define GENERATE "Transformers: GenerationMixin.generate"
#define METRICS "TorchMetrics: Metric, and its classification metrics"
#define LOGGING "Lightning: LightningModule.log and Trainer"
#define JAX_DISPATCH "JAX: Asynchronous dispatch, and jax.jit"
#define OPENACC "OpenACC: the async clause and the wait directive"
#define OPENMP "OpenMP: the target construct, its nowait and depend clauses, and target data"
#define KOKKOS "Kokkos: deep_copy, fence, Views and parallel dispatch"
#define NUMBA "Numba-CUDA: Memory management, and Writing CUDA kernels"
#define CUPY "CuPy: Basics, and Performance Best Practices"
#define MEASURED "gpugap: the slow and fixed programs of gap-zoo and tests/gpu/planted"
#define NO_SWITCH "gpugap: the call lies in an installed package"

#define IN_LIBRARY(fix, what) {fix, NO_SWITCH, {IF(is_in_library)}, \
    "The line is inside PACKAGE. Look for an option there that " what ", or call it less often."}
#define UPDATE_ONLY " update() in the step, and compute() once an epoch.", "torchmetrics_update"
#define LOG_TRIALS "lightning_fewer_values lightning_log_tensors"
#define LOG_LESS "Give self.log fewer values, as tensors and with no prog_bar=True."
#define METRIC_ROWS(fix) \
    {fix, METRICS, {AT("torchmetrics", "")}, \
     "That is the metric's work. Call its" UPDATE_ONLY}, \
    {fix, LOGGING, {AT(LIGHTNING, LIGHTNING_LOG)}, "That is Lightning's logging. " LOG_LESS, LOG_TRIALS}
#define BETWEEN_OPERATORS "That looks like Python between operators. "
#define ONCE "It happens once, so it matters only in short runs. "
#define SHARDS " An IterableDataset must split its data by get_worker_info(), or each repeats it."
#define LOADER_ROWS(fix) \
    {fix, TRAINER, {IF(is_in_plain_loader), UNDER("transformers", TRAINER_LOOP)}, \
     "The Trainer's loader has no workers. Set dataloader_num_workers in TrainingArguments." SHARDS, \
     "trainer_dataloader_num_workers"}, \
    {fix, TORCH_DATA, {IF(is_in_plain_loader)}, \
     "The DataLoader has no workers. Give it num_workers > 0 and persistent_workers=True." SHARDS, \
     "loader_num_workers loader_get_worker_info"}
/* clang-format on */

#endif
