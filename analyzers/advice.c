#include "advice.h"

#include <math.h>

#include "src/trace/call_names.h"

struct context {
    const struct advice_input *input;
    const struct finding *finding;
    const char *via; /* at the costliest site */
    bool thrust, pytorch, pinned, pooled;
    int64_t count, measured_count;
};

static bool names_api(const struct finding *finding, const char *part)
{
    return finding->apis.count && strstr(finding->apis.items[0], part);
}

static bool any_site_mentions(const struct finding *finding, const char *part)
{
    ARRAY_EACH (site, &finding->sites)
        if (strstr(site->place.via, part) ||
            (!site->place.file[0] && strstr(site->place.function, part)))
            return true;
    return false;
}

static bool runs_kernel_from(const struct trace *trace, const char *part)
{
    ARRAY_EACH (type, &trace->types)
        if (strstr(trace_name(trace, type->name), part))
            return true;
    return false;
}

/* Counts the calls that the finding names, or, for host code, its stretches. */
static void count_events(struct context *context)
{
    const struct tally *tally = context->input->tally;
    const struct trace *trace = tally->timeline->trace;
    const struct finding *finding = context->finding;
    ARRAY_EACH (usage, &tally->usages) {
        if (!(usage->key.marks & FIX_BIT(finding->fix)) ||
            !usage_in_scope(usage, context->input->steady_only))
            continue;
        bool counted = usage->key.api == NONE;
        if (!counted) {
            const struct api *api = &trace->apis.items[usage->key.api];
            bool is_work = api->kind.class == CALL_LAUNCH || api->kind.class == CALL_COPY;
            for (size_t i = 0; i < finding->apis.count && i < 2; i++)
                counted |= strcmp(finding->apis.items[i], trace_name(trace, api->name)) == 0;
            if (finding->fix == FIX_USE_GRAPH || finding->fix == FIX_BATCH_COPIES)
                counted = is_work;
            if (finding->fix == FIX_REUSE_GRAPH)
                counted = call_finishes_graph(trace_name(trace, api->name));
            context->pinned |= counted && (api->kind.flags & CALL_PINNED);
            context->pooled |= api->kind.class == CALL_FREE && (api->kind.flags & CALL_ASYNC);
        }
        context->count += counted ? usage->count : 0;
        context->measured_count += counted ? usage->measured_count : 0;
    }
}

static void add_how_often(struct text *out, const struct context *context)
{
    size_t measured = context->input->tally->iterations->measured;
    double rate = measured ? (double)context->measured_count / (double)measured : 0;
    if (context->finding->recurring && rate >= 0.95)
        text_format(out, rate < 1.05 ? "once an iteration" : "%s times an iteration",
                    format_rate(round(rate * 10) / 10).text);
    else
        text_format(out, context->count == 1 ? "once" : "%s times",
                    format_count(context->count).text);
}

/* "cudaMalloc and cudaFree run 12 times an iteration" */
static void add_calls(struct text *out, const struct context *context)
{
    size_t count = context->finding->apis.count < 2 ? context->finding->apis.count : 2;
    for (size_t i = 0; i < count; i++) {
        text_add_separator(out, i, count);
        text_add(out, context->finding->apis.items[i]);
    }
    text_add(out, count == 1 ? " runs " : " run ");
    add_how_often(out, context);
}

static void write_evidence(struct text *out, const struct context *context)
{
    const struct advice_input *input = context->input;
    struct figure idle = format_time(input->idle);
    static const char *const openings[FIX_COUNT] = {
        [FIX_BATCH_COPIES] = "Tiny copies follow one another ",
        [FIX_USE_GRAPH] = "Short operations are launched one by one, ",
        [FIX_REUSE_GRAPH] = "A graph is built ",
        [FIX_OVERLAP_HOST_WORK] = "Long host code keeps the GPU waiting "};
    static const char *const endings[FIX_COUNT] = {
        [FIX_REUSE_ALLOCATION] = " while the GPU waits",
        [FIX_PIN_MEMORY] =
            " on pageable memory, which the driver stages at a fraction of the link's speed",
        [FIX_BATCH_COPIES] = ", and each costs far more than its bytes",
        [FIX_USE_GRAPH] = ", and the GPU waits between them",
        [FIX_REUSE_GRAPH] = " while the GPU waits",
        [FIX_CACHE_QUERY] = " while the GPU waits",
        [FIX_MOVE_CALLBACK] = ", and the stream stands still while each host function runs"};
    enum fix fix = context->finding->fix;
    if (fix == FIX_WARM_UP) {
        text_format(out, "CUDA spends %s creating its context or loading code while the GPU waits",
                    idle.text);
    } else if (openings[fix]) {
        text_add(out, openings[fix]);
        add_how_often(out, context);
    } else {
        add_calls(out, context);
    }
    text_add(out, endings[fix] ? endings[fix] : "");
    if (fix == FIX_REMOVE_SYNC)
        text_format(out, "; the queue runs empty, and the GPU then idles for %s in all", idle.text);
    if (fix == FIX_OVERLAP_HOST_WORK)
        text_format(out, ", for %s in all", idle.text);
    if (fix == FIX_OVERLAP_COPIES)
        text_format(out, "; for %s the GPU only copies",
                    format_time(input->device->copy_only_ns).text);
    if (context->finding->waited_on[0])
        text_format(out, ". The launching thread is probably held up by %s on another thread",
                    context->finding->waited_on);
    text_add(out, ".");
}

static const char *allocation_advice(const struct context *context)
{
    if (context->pinned)
        return context->pytorch ? "The pinning is the cost: pin one staging tensor once, and copy "
                                  "each batch into it."
                                : "The pinning is the cost: allocate or register one staging "
                                  "buffer once, and reuse it.";
    if (context->pooled && context->input->tally->plan->pool_releases)
        return "With a release threshold of 0, the default, a pool hands its memory back at every "
               "sync. Raise cudaMemPoolAttrReleaseThreshold with cudaMemPoolSetAttribute.";
    if (context->pooled)
        return "Even a pool's calls add up here: allocate once, before the loop.";
    if (any_site_mentions(context->finding, "empty_cache"))
        return "Take torch.cuda.empty_cache() out of the loop: it makes PyTorch allocate "
               "everything again.";
    if (context->thrust && any_site_mentions(context->finding, "device_vector"))
        return "Create the device_vector once, outside the loop; give Thrust's algorithms a "
               "caching allocator.";
    if (context->thrust)
        return "Give Thrust a caching allocator, as in thrust::cuda::par(allocator), or call CUB "
               "with storage allocated once.";
    if (context->pytorch)
        return "PyTorch's cache is being emptied or outgrown: remove empty_cache() from the loop, "
               "keep tensor shapes steady, or set "
               "PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True.";
    return "Allocate once before the loop, or use cudaMallocAsync with a pool that keeps its "
           "memory.";
}

static const char *sync_advice(const struct context *context)
{
    static const char *const scalars[] = {"aten::item", "aten::is_nonzero", "_local_scalar_dense",
                                          NULL};
    static const char *const shapes[] = {"aten::nonzero", "aten::index", "aten::masked_select",
                                         "unique", NULL};
    if (contains_any(context->via, scalars))
        return ".item(), or a tensor in an if or a print, waits for the GPU. Keep the value as a "
               "tensor, and read it every N steps.";
    if (contains_any(context->via, shapes))
        return "A boolean mask, nonzero() or unique() waits to learn its result's size. Use "
               "torch.where, or a fixed size.";
    if (strstr(context->via, "aten::to") || strstr(context->via, "aten::copy_"))
        return "A copy between host and GPU waits for the queue. Pass non_blocking=True with "
               "pinned memory, or make the tensor on the GPU.";
    if (context->thrust)
        return "Thrust waits after each algorithm. Use thrust::cuda::par_nosync, or CUB where the "
               "result can stay on the device.";
    if (context->pytorch)
        return "Remove torch.cuda.synchronize(), .item() and .cpu() from the loop, or do them "
               "every N steps.";
    if (names_api(context->finding, "Memcpy"))
        return "Copy with cudaMemcpyAsync into pinned memory and read it a step later, or keep the "
               "value on the device.";
    return "Drop the wait, or move it after the next launches; order streams with "
           "cudaStreamWaitEvent.";
}

static const char *host_advice(const struct context *context)
{
    if (context->finding->waited_on[0])
        return "Make that call less often or ahead of time, or stop this thread from waiting for "
               "it.";
    if (!context->finding->recurring)
        return "It happens once, so it matters only in short runs. Leave it out with --steady or "
               "--range.";
    if (context->pytorch && context->input->idle < context->count * (MILLISECOND / 2))
        return "The stretches are short, so this is probably Python between operators: "
               "torch.compile or a CUDA graph shortens it.";
    if (context->pytorch)
        return "If it loads data, give the DataLoader num_workers > 0, pin_memory=True and "
               "persistent_workers=True. Else move it to another thread, or off the step.";
    return "Prepare the next step's input on other threads while the GPU works. An NVTX range "
           "around each part shows which is slow.";
}

static const char *advice_for(const struct context *context)
{
    bool pytorch = context->pytorch;
    switch (context->finding->fix) {
    case FIX_REUSE_ALLOCATION:
        return allocation_advice(context);
    case FIX_REMOVE_SYNC:
        return sync_advice(context);
    case FIX_PIN_MEMORY:
        return pytorch ? "Use DataLoader(pin_memory=True), or a tensor pinned once, with "
                         ".to(device, non_blocking=True)."
                       : "Allocate the buffer once with cudaMallocHost, or register it once; "
                         "pinning it for each copy costs more than it saves.";
    case FIX_BATCH_COPIES:
        return context->thrust ? "Each access to a device_vector element is a copy. Fill a "
                                 "host_vector and assign it once."
               : pytorch ? "Stack the small tensors and move them at once; read results with one "
                           ".tolist()."
                         : "Gather the data in one buffer and copy it once.";
    case FIX_USE_GRAPH:
        return pytorch           ? "Capture the step with torch.cuda.graph, or use "
                                   "torch.compile(mode=\"reduce-overhead\"); shapes must stay fixed."
               : context->thrust ? "Call CUB, or Thrust with par_nosync and a caching allocator, "
                                   "and capture each run of launches in a CUDA graph."
                                 : "Capture each run of launches once (cudaStreamBeginCapture) and "
                                   "launch the graph, or fuse the kernels.";
    case FIX_REUSE_GRAPH:
        return "Instantiate the graph once. Pass what changes through device memory, or "
               "cudaGraphExecKernelNodeSetParams.";
    case FIX_CACHE_QUERY:
        return names_api(context->finding, "Create") || names_api(context->finding, "Destroy")
                   ? "Create the object once and reuse it."
                   : "Ask once and keep the answer.";
    case FIX_WARM_UP:
        return context->finding->recurring
                   ? "Load or compile each module once, and keep its handle."
                   : "Run one untimed pass first, or set CUDA_MODULE_LOADING=EAGER. That moves the "
                     "cost; it does not remove it.";
    case FIX_OVERLAP_HOST_WORK:
        return host_advice(context);
    case FIX_MOVE_CALLBACK:
        return "Record an event, and run the host function on a second stream that waits for it; "
               "or hand its work to a thread.";
    default:
        return "Copy the next chunk on a second stream while this one is computed, tied by events.";
    }
}

static const char *caveat_for(const struct trace *trace, const struct finding *finding)
{
    if (finding->fix == FIX_REMOVE_SYNC)
        return " The saving holds only if the host can do without the result at that point.";
    ARRAY_EACH (note, &trace->notes)
        if (finding->fix == FIX_OVERLAP_HOST_WORK && finding->recurring &&
            strcmp(trace_name(trace, note->code), "omitted-calls") == 0)
            return " It may also be a call that this trace leaves out, such as "
                   "cudaGetDeviceProperties.";
    return "";
}

void advice_write(const struct advice_input *input, struct finding *finding, struct names *names)
{
    const struct trace *trace = input->tally->timeline->trace;
    const struct place *place = finding->sites.count ? &finding->sites.items[0].place : &nowhere;
    struct context context = {input, finding, .via = place->via[0] ? place->via : place->function};
    context.pytorch = runs_kernel_from(trace, "at::native") || any_site_mentions(finding, "aten::");
    /* Without sites, Thrust shows only by its kernels, which PyTorch uses too. */
    context.thrust = any_site_mentions(finding, "thrust::") ||
                     (!context.pytorch && !place->function[0] &&
                      (runs_kernel_from(trace, "thrust::") || runs_kernel_from(trace, "cub::")));
    count_events(&context);
    TEXT(evidence);
    write_evidence(&evidence, &context);
    finding->evidence = names_keep(names, evidence.data);
    finding->advice = names_format(names, "%s%s", advice_for(&context), caveat_for(trace, finding));
}
