#include "xla_host.h"

#include "src/trace/packages.h"

/*
 * The profiler names a Python call "$file.py:12 function", with no folder. So a library is known by
 * the files through which programs enter it, and where the user may have such a file, by functions.
 */
static const struct {
    const char *package, *files, *functions;
    bool calls_back; /* it runs what the user gives it, there and then */
} entrances[] = {
    {"jax",
     "array_methods.py|array_constructors.py|array_creation.py|lax_numpy.py|ufunc_api.py|ufuncs.py|"
     "lax.py|pjit.py|pxla.py|mlir.py|partial_eval.py|linear_util.py|traceback_util.py|"
     "custom_derivatives.py|shard_map.py|xla_bridge.py|api_util.py|named_sharding.py|prng.py",
     ""},
    {"jax", "array.py", "_value|__*__|item|block_until_ready|copy_to_host_async|addressable_*"},
    {"jax", "api.py", "*device_put*|*device_get|*block_until_ready|grad_f|value_and_grad_f|vmap_f"},
    {"jax", "compiler.py", "compile_or_get_cached|backend_compile*"},
    {"jax", "reductions.py", "sum|mean|max|min|prod|all|any|std|var|cumsum"},
    {"jax", "core.py", "bind*|split|fold_in|normal|uniform|key|PRNGKey|permutation|randint"},
    {"jax", "dispatch.py", "apply_primitive|_batched_device_put_impl"},
    {"jax", "random.py", "split|fold_in|normal|uniform|key|PRNGKey|categorical|bernoulli"},
    {"flax", "module.py", "wrapped_module_method|wrapped_module_property|_call_wrapped_method"},
    {"jax", "tree.py", "map|leaves|flatten|unflatten", true},
    {"jax", "tree_util.py", "", true},
    {"python", "__init__.py", "load|loads|dump|dumps|debug|info|warning|error|log"},
    {"numpy", "fromnumeric.py|_methods.py|_*_impl.py|shape_base.py|multiarray.py|npyio.py", ""},
    {"flax", "train_state.py", "apply_gradients|create"},
    {"flax", "struct.py", "iterate_clz*|clz_from_iterable|replace"},
    {"tensorflow",
     "traceback_utils.py|polymorphic_function.py|def_function.py|gen_*_ops.py|iterator_ops.py|"
     "dataset_ops.py|array_ops.py|math_ops.py|resource_variable_ops.py|backprop.py",
     ""},
    {"tensorflow", "ops.py", "numpy|_numpy|__*__"},
    {"PIL", "Image.py|ImageFile.py", ""},
    {"pandas", "frame.py|series.py",
     "groupby|isin|sort_values|merge|iterrows|itertuples|drop_duplicates|value_counts|to_numpy"},
};

/* The runtime's events that say what a thread is doing, from JAX's and TensorFlow's sources. */
static const struct {
    const char *package, *names;
} telling_events[] = {
    {"jaxlib", "PjitFunction(*|np.asarray(jax.Array)"},
    {"jax", "backend_compile|backend_compile_and_load|lower_sharding_computation"},
    {"tensorflow",
     "EagerExecute|IteratorGetNextOp::DoCompute|IteratorGetNextAsOptionalOp::DoCompute"},
};

/* Its others that come outside those. Any other name there is taken for the user's annotation. */
#define RUNTIME_EVENTS                                                                       \
    "*::*|Pj[A-Z]*|PJRT_*|Wait for *|DevicePut*|ParseArguments|Memory*llocation|shard_args|" \
    "batched_*|TFE_*|Eager*|ValidateInputTypeAndPlacement|FunctionRun|InstantiateOp|"        \
    "ExecutorState*|"                                                                        \
    "tf.constant|convert_to_tensor|* XLA GPU module|*Dispatch|*Staging Buffer"

#define TENSORFLOW_CALLS "TFE_Py_*|EagerExecute"

struct xla_name {
    enum {
        NAME_HIDDEN,     /* as if it were not there: a built-in, or the profiler itself */
        NAME_RUNTIME,    /* also left out, with the annotations under it */
        NAME_ANNOTATION, /* unless it lies under the runtime or a library */
        NAME_LIBRARY,    /* a call into one */
        NAME_STANDARD,   /* one into Python's own, or another that calls the user's code */
        NAME_UNKNOWN,    /* a Python call that may be the user's */
    } kind;
    uint32_t file, scope;
    bool is_entry; /* into a framework, from Python */
};

static struct xla_name read_python_name(struct xla_host *host, const char *name)
{
    const char *colon = strrchr(name, ':');
    char *function;
    unsigned long line = colon ? strtoul(colon + 1, &function, 10) : 0;
    if (!line || *function++ != ' ')
        return (struct xla_name){NAME_HIDDEN};
    OWNED char *file = format_string("%.*s", (int)(colon - name), name);
    if (is_among(file, "profiler.py|profiler_v2.py|trace.py"))
        return (struct xla_name){NAME_HIDDEN};
    TEXT(package);
    bool is_library = starts_with(file, "<frozen importlib");
    for (size_t i = 0; i < COUNT_OF(entrances) && !package.length; i++)
        if (is_among(file, entrances[i].files) && is_among(function, entrances[i].functions) &&
            (host->is_tensorflows || strcmp(entrances[i].package, "tensorflow") != 0)) {
            text_add(&package, entrances[i].package);
            is_library = !entrances[i].calls_back;
        }
    if (!package.length)
        frame_package(&package, function, file, "");
    OWNED char *frame = format_string("%s(%lu): %s", file, line, function);
    return (struct xla_name){is_library       ? NAME_LIBRARY
                             : package.length ? NAME_STANDARD
                                              : NAME_UNKNOWN,
                             names_add(&host->files, file),
                             host_spans_scope(host->spans, "", frame, text_string(&package))};
}

static struct xla_name read_name(struct xla_host *host, const char *name)
{
    if (name[0] == '$')
        return read_python_name(host, name + 1);
    for (size_t i = 0; i < COUNT_OF(telling_events); i++)
        if (is_among(name, telling_events[i].names))
            return (struct xla_name){
                NAME_LIBRARY, 0,
                host_spans_scope(host->spans, name, "", telling_events[i].package)};
    return (struct xla_name){is_among(name, RUNTIME_EVENTS) ? NAME_RUNTIME : NAME_ANNOTATION};
}

void xla_host_init(struct xla_host *host, const struct xla_profile *profile,
                   struct host_spans *spans, struct trace *trace)
{
    size_t count = names_count(&profile->names);
    *host = (struct xla_host){profile, spans, trace, allocate(count, sizeof *host->names)};
    for (uint32_t name = 1; name < count; name++)
        host->is_tensorflows |= is_among(names_get(&profile->names, name), TENSORFLOW_CALLS);
    for (uint32_t name = 1; name < count; name++) {
        const char *text = names_get(&profile->names, name);
        host->names[name] = read_name(host, text);
        host->names[name].is_entry =
            is_among(text, "PjitFunction(*|" TENSORFLOW_CALLS) ||
            (host->names[name].kind == NAME_LIBRARY && host->names[name].file);
    }
    host->is_users = allocate(names_count(&host->files), sizeof *host->is_users);
}

void xla_host_deinit(struct xla_host *host)
{
    release(host->names);
    release(host->is_users);
    names_deinit(&host->files);
}

/* Steps say more than calls into the framework, and those more than any Python. */
int64_t xla_host_drive(const struct xla_host *host, const struct xla_event *first,
                       const struct xla_event *end)
{
    int64_t steps = 0, entries = 0, calls = 0;
    for (const struct xla_event *event = first; event < end; event++) {
        const struct xla_name *name = &host->names[event->name];
        steps += event->kind == XLA_STEP && !event->correlation;
        entries += name->is_entry;
        calls += name->file != 0;
    }
    return steps ? (steps << 32) + (INT64_C(1) << 62) : (entries << 30) + calls;
}

/* An annotation starts when it is made, which may be before the last step's has been let go. */
static void add_range(struct xla_host *host, const struct xla_event *event, uint32_t thread)
{
    struct names *names = &host->trace->names;
    TEXT(name);
    text_add(&name, names_get(&host->profile->names, event->name));
    if (event->kind == XLA_STEP) {
        struct range *last =
            host->last_step ? &host->trace->ranges.items[host->last_step - 1] : NULL;
        if (last && last->thread == thread && last->end > event->start && last->end < event->end)
            last->end = event->start;
        host->last_step = host->trace->ranges.count + 1;
        text_format(&name, "#%lld", (long long)event->amount);
    }
    *ARRAY_PUSH(&host->trace->ranges) =
        (struct range){event->start, event->end, thread, names_add(names, name.data),
                       event->kind == XLA_STEP ? names_add(names, STEP_DOMAIN) : 0};
}

/* An event that is open, and what it lies in or is, at any depth. */
struct opening {
    int64_t end;
    uint32_t name;
    bool is_in_library, is_in_runtime;
};

/* A file is the user's once it runs outside all libraries. They may call back into it. */
static struct opening add_event(struct xla_host *host, const struct xla_event *event,
                                uint32_t thread, struct opening outer)
{
    const struct xla_name *name = &host->names[event->name];
    /* JAX marks a jitted call twice. */
    if (event->name == outer.name && name->kind == NAME_LIBRARY)
        return (struct opening){event->end, event->name, true, outer.is_in_runtime};
    if (name->kind == NAME_UNKNOWN && !outer.is_in_library)
        host->is_users[name->file] = true;
    if (name->kind == NAME_LIBRARY || (name->kind == NAME_UNKNOWN && host->is_users[name->file]) ||
        (name->kind == NAME_STANDARD && !outer.is_in_library))
        *ARRAY_PUSH(&host->spans->all) =
            (struct host_span){event->start, event->end, thread, name->scope};
    if (event->kind == XLA_STEP ||
        (name->kind == NAME_ANNOTATION && !outer.is_in_library && !outer.is_in_runtime))
        add_range(host, event, thread);
    return (struct opening){event->end, event->name,
                            outer.is_in_library || name->kind == NAME_LIBRARY,
                            outer.is_in_runtime || name->kind == NAME_RUNTIME};
}

/* The runtime's pools of threads are named like "tf_Compute/-4127", and run nothing of the user's.
 */
void xla_host_add_thread(struct xla_host *host, const struct xla_event *first,
                         const struct xla_event *end, uint32_t thread)
{
    const struct xla_profile *profile = host->profile;
    bool is_pool =
        strchr(names_get(&profile->names, profile->lines.items[first->line].name), '/') &&
        !xla_host_drive(host, first, end);
    CLEANUP(array_deinit) ARRAY(struct opening) open = {0};
    for (const struct xla_event *event = first; event < end; event++) {
        if (event->correlation || event->end <= event->start)
            continue;
        while (open.count && ARRAY_LAST(&open)->end <= event->start)
            open.count--;
        struct opening outer =
            open.count ? *ARRAY_LAST(&open) : (struct opening){.is_in_runtime = is_pool};
        *ARRAY_PUSH(&open) = add_event(host, event, thread, outer);
    }
}
