#include "nsys_devices.h"

#include "nsys_sharing.h"

/* Far beyond any machine; it keeps a corrupt file from making the search for one slow. */
enum { MOST_GPUS = 1024 };

struct gpu {
    int64_t id;      /* the key: nsys's number */
    int64_t ordinal; /* CUDA's number for it where all GPUs are visible */
    struct device device;
    const struct stream *first_stream;
};

struct visible_gpu {
    int64_t pid, ordinal; /* the key */
    int64_t gpu;
};

struct machine {
    struct trace *trace;
    TABLE(struct gpu) gpus;
    TABLE(struct visible_gpu) visible; /* older exports have none */
};

static void machine_deinit(struct machine *machine)
{
    table_deinit(&machine->gpus);
    table_deinit(&machine->visible);
}

/* Old exports describe a GPU in two tables, each with some of the columns. */
static struct error *read_gpu(void *context, const struct value *values)
{
    struct machine *machine = context;
    int64_t id = value_int(values[0]);
    const char *name;
    TRY(value_text(values[2], &name));
    if (machine->gpus.count == MOST_GPUS)
        return NULL;
    struct gpu *gpu = TABLE_ROW(&machine->gpus, &id);
    struct device *device = &gpu->device;
    gpu->ordinal = value_is_null(values[1]) ? id : value_int(values[1]);
    device->name = name[0] ? names_add(&machine->trace->names, name) : device->name;
    device->multiprocessors = (int32_t)max64(device->multiprocessors, value_int(values[3]));
    device->compute_major = (int32_t)max64(device->compute_major, value_int(values[4]));
    return NULL;
}

static struct error *read_visible_gpu(void *context, const struct value *values)
{
    struct machine *machine = context;
    const int64_t key[] = {value_int(values[0]), value_int(values[1])};
    if (!value_is_null(values[2]))
        TABLE_ROW(&machine->visible, &key)->gpu = value_int(values[2]);
    return NULL;
}

/* NULL if the export does not describe it. */
static struct gpu *gpu_of(const struct machine *machine, const struct stream *stream)
{
    const int64_t key[] = {machine->trace->processes.items[stream->process].pid, stream->ordinal};
    uint32_t row = TABLE_FIND(&machine->visible, &key);
    if (row != NONE) {
        row = TABLE_FIND(&machine->gpus, &machine->visible.items[row].gpu);
        return row == NONE ? NULL : &machine->gpus.items[row];
    }
    struct gpu *found = NULL;
    ARRAY_EACH (gpu, &machine->gpus)
        if (gpu->ordinal == stream->ordinal && (!found || gpu->id == stream->ordinal))
            found = gpu;
    return found;
}

/* Whether each GPU in use has one CUDA number in all processes, and no two have the same. */
static bool ordinals_agree(struct machine *machine)
{
    ARRAY_EACH (stream, &machine->trace->streams) {
        struct gpu *gpu = gpu_of(machine, stream);
        if (gpu && !gpu->first_stream)
            gpu->first_stream = stream;
        if (gpu && gpu->first_stream->ordinal != stream->ordinal)
            return false;
    }
    ARRAY_EACH (gpu, &machine->gpus)
        for (const struct gpu *other = machine->gpus.items; other < gpu; other++)
            if (gpu->first_stream && other->first_stream &&
                gpu->first_stream->ordinal == other->first_stream->ordinal)
                return false;
    return true;
}

struct error *nsys_read_devices(struct database *database, struct trace *trace)
{
    CLEANUP(machine_deinit) struct machine machine = {.trace = trace};
    const char *gpu_columns =
        "id|deviceId? cuDevice? name? smCount|numMultiprocessors? computeMajor|smMajor?";
    TRY(database_scan(database, "TARGET_INFO_CUDA_GPU", gpu_columns, read_gpu, &machine));
    TRY(database_scan(database, "TARGET_INFO_GPU", gpu_columns, read_gpu, &machine));
    TRY(database_scan(database, "TARGET_INFO_CUDA_DEVICE", "pid? cudaId? gpuId?", read_visible_gpu,
                      &machine));
    bool keep_ordinals = ordinals_agree(&machine);
    trace->devices.count = 0;
    ARRAY_EACH (stream, &trace->streams) {
        const struct gpu *gpu = gpu_of(&machine, stream);
        struct device device = gpu ? gpu->device : (struct device){0};
        device.id = gpu && !keep_ordinals ? (int32_t)gpu->id : stream->ordinal;
        stream->device = trace_device(trace, device);
    }
    if (!machine.visible.count && machine.gpus.count != 1)
        nsys_part_shared_devices(trace);
    return NULL;
}
