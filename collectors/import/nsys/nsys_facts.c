#include "nsys_facts.h"

#include "nsys_ids.h"

static struct process *find_process(struct trace *trace, struct value global)
{
    const int64_t key[] = {nsys_pid(value_int(global)), 0};
    uint32_t row = TABLE_FIND(&trace->processes, &key);
    return row == NONE ? NULL : &trace->processes.items[row];
}

static struct error *read_process(void *context, const struct value *values)
{
    struct trace *trace = context;
    struct process *process = find_process(trace, values[0]);
    const char *name;
    TRY(value_text(values[1], &name));
    if (process)
        process->program = names_add(&trace->names, base_name(name));
    return NULL;
}

static struct error *read_rank(void *context, const struct value *values)
{
    struct process *process = find_process(context, values[0]);
    if (process && value_int(values[1]) >= 0 && value_int(values[1]) <= INT32_MAX)
        process->rank = (int32_t)value_int(values[1]);
    return NULL;
}

static struct error *read_epoch(void *context, const struct value *values)
{
    struct trace *trace = context;
    ARRAY_EACH (process, &trace->processes)
        process->epoch = max64(0, min64(value_int(values[0]), TIME_LIMIT));
    return NULL;
}

static struct error *read_setting(void *context, const struct value *values)
{
    struct trace *trace = context;
    const char *key, *value;
    TRY(value_text(values[0], &key));
    bool host = strcmp(key, "Hostname") == 0;
    if (!host && strcmp(key, "PROCESS_0:COMMAND") != 0)
        return NULL;
    TRY(value_text(values[1], &value));
    uint32_t name = names_add(&trace->names, value);
    if (!host) {
        trace->facts.command = name;
        return NULL;
    }
    ARRAY_EACH (device, &trace->devices)
        device->host = name;
    ARRAY_EACH (process, &trace->processes)
        process->host = name;
    return NULL;
}

static struct error *read_diagnostic(void *context, const struct value *values)
{
    const char *text;
    TRY(value_text(values[0], &text));
    if (strstr(text, "Not all CUDA events"))
        trace_note(context, "maybe-lost",
                   "nsys warns that not all CUDA events may have been collected; missing work "
                   "would look like idle time");
    return NULL;
}

static bool has_call(const struct trace *trace, const char *name)
{
    ARRAY_EACH (api, &trace->apis)
        if (strcmp(trace_name(trace, api->name), name) == 0)
            return true;
    return false;
}

struct error *nsys_read_facts(struct database *database, struct trace *trace)
{
    TRY(database_scan(database, "PROCESSES", "globalPid? name?", read_process, trace));
    TRY(database_scan(database, "TARGET_INFO_SESSION_START_TIME", "utcEpochNs?", read_epoch,
                      trace));
    TRY(database_scan(database, "MPI_RANKS", "globalTid? rank?", read_rank, trace));
    TRY(database_scan(database, "TARGET_INFO_SYSTEM_ENV", "name? value?", read_setting, trace));
    TRY(database_scan(database, "META_DATA_CAPTURE", "name? value?", read_setting, trace));
    TRY(database_scan(database, "DIAGNOSTIC_EVENT", "text?", read_diagnostic, trace));
    trace_note(trace, "how-to-sample",
               "give nsys -t cuda,nvtx,osrt --sample=process-tree, and for Python also -t "
               "python-gil --python-sampling=true, with --include-json=true for the export; or use "
               "'gpugap run'");
    if (trace->calls.count && !has_call(trace, "cudaGetDeviceProperties"))
        trace_note(
            trace, "omitted-calls",
            "nsys leaves out some calls, such as cudaGetDeviceProperties and "
            "cudaDeviceGetAttribute, so their time counts as host code; 'gpugap run' records them");
    return NULL;
}
