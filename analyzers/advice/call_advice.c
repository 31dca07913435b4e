/* Advice on other calls: queries, callbacks, streams and communication. */
#include "advice_rows.h"

/* clang-format off */
const struct advice call_advice[] = {
    IN_LIBRARY("cache-query", "spares this call"),
    {"cache-query", CUDA_API, {IF(creates_objects)}, "Create the object once and reuse it.",
     "cuda_create_once"},
    {"cache-query", CUDA_API, {IF(answer_varies)},
     "Its answer changes, so ask less often: every N steps, or when it is needed.",
     "cuda_ask_less_often"},
    {"cache-query", CUDA_API, {ALWAYS}, "Ask once and keep the answer.", "cuda_ask_once"},

    {"move-callback", CUDA_API, {ALWAYS},
     "Record an event, and run the host function on a second stream that waits for it; or hand its "
     "work to a thread. Later work must then not need its result or overwrite its input.",
     "cuda_callback_stream"},

    {"use-own-streams", CUDA_API, {FIRST("*Memset*|*Memcpy*"), {CLUE_FIRST, "", "*Async", .is_negated = true}},
     "Use the call's Async form in the stream that needs it, or create the streams with "
     "cudaStreamNonBlocking.", "cuda_async_in_own_stream"},
    {"use-own-streams", CUDA_API, {ALWAYS},
     "Give that work a stream of its own, or create the other streams with "
     "cudaStreamNonBlocking.", "cuda_non_blocking_streams"},

    {"overlap-communication", "vLLM: Parallelism and Scaling", {USES("vllm|sglang", "")},
     "A server's all-reduces lie between its layers, where little can hide them. Spread the model "
     "over fewer GPUs if it fits."},
    {"overlap-communication", "PyTorch: DistributedDataParallel", {IF(uses_ddp)},
     "DistributedDataParallel hides its all-reduces under the backward pass where it can. Use a "
     "larger batch, accumulate gradients with all but the last pass under no_sync(), or compress "
     "them with a communication hook.", UNTESTED},
    {"overlap-communication", "PyTorch: torch.distributed", {IN(PYTORCH)},
     "Start each collective early with async_op=True, and wait only where its result is needed; or "
     "do more work for each exchange.", UNTESTED},
    {"overlap-communication", "NCCL: CUDA Stream Semantics", {ALWAYS},
     "Give the exchanges a stream of their own, tied by events, and compute what does not need "
     "them meanwhile.", UNTESTED},

    {"stop-sharing-gpu", "NVIDIA: Multi-Process Service", {ALWAYS},
     "Processes take turns on a GPU. Choose a free one with CUDA_VISIBLE_DEVICES, or let them run "
     "side by side under MPS.", UNTESTED},
    {0},
};
/* clang-format on */
