#include "trim.h"

#include "src/base/table.h"
#include "src/result/fields.h"
#include "src/result/rank_log.h"
#include "src/trace/call_table.h"

/* A rank of a large model takes half a megabyte. */
enum { MOST_WHOLE = 16, MOST_CHOSEN = 3, MOST_KEPT = 7 };

static void drop_logs(struct result *result)
{
    const struct job_result *job = &result->job;
    bool is_few = result->devices.count <= MOST_WHOLE, knows_size = true;
    ARRAY_EACH (log, &result->rank_logs)
        knows_size &= log->job_size > 0;
    int64_t missing = (int64_t)job->missing_ranks.count;
    if (job->ranks ? missing * 2 >= job->ranks || (is_few && (missing || !knows_size)) : is_few)
        return;
    ARRAY_EACH (log, &result->rank_logs)
        fields_deinit(log_fields, log);
    array_deinit(&result->rank_logs);
}

/* By device: a hash of its steps and of the calls that the gate counts. The caller frees it. */
static uint64_t *sign_devices(const struct result *result)
{
    uint64_t *signs = allocate(result->devices.count, sizeof *signs);
    for (size_t i = 0; i < result->devices.count; i++) {
        const struct device_result *device = &result->devices.items[i];
        const int64_t counts[] = {device->iterations.count, device->iterations.operations};
        signs[i] = hash_bytes(counts, sizeof counts);
    }
    ARRAY_EACH (call, &result->calls)
        if (call->device >= 0 && call_is_watched(call_classify(call->api)))
            signs[call->device] += hash_bytes(call->api, strlen(call->api)) * (uint64_t)call->count;
    return signs;
}

struct stand_in {
    uint64_t sign;
    int64_t device;
};

struct choice {
    const uint64_t *signs;
    bool *is_kept;
    size_t kept;
    TABLE(struct stand_in) stand_ins;
};

static void keep(struct choice *choice, int64_t device, size_t most)
{
    if (device < 0 || choice->is_kept[device] || choice->kept >= most)
        return;
    choice->is_kept[device] = true;
    choice->kept++;
    TABLE_ROW(&choice->stand_ins, &choice->signs[device])->device = device;
}

/* First those that hold the job up, and then one of each kind. */
static void choose_devices(struct result *result)
{
    OWNED uint64_t *signs = sign_devices(result);
    OWNED bool *is_kept = allocate(result->devices.count, sizeof *is_kept);
    struct choice choice = {signs, is_kept};
    keep(&choice, result->straggler.device, MOST_CHOSEN);
    ARRAY_EACH (finding, &result->findings)
        keep(&choice, finding->device, MOST_CHOSEN);
    ARRAY_EACH (late, &result->job.late)
        keep(&choice, late->device, MOST_CHOSEN);
    for (int64_t i = 0; i < (int64_t)result->devices.count; i++) {
        if (TABLE_FIND(&choice.stand_ins, &signs[i]) == NONE)
            keep(&choice, i, MOST_KEPT);
        uint32_t row = TABLE_FIND(&choice.stand_ins, &signs[i]);
        result->devices.items[i].like = is_kept[i]    ? -1
                                        : row == NONE ? i
                                                      : choice.stand_ins.items[row].device;
    }
    table_deinit(&choice.stand_ins);
}

static void *row_at(const struct field *list, const struct array *rows, size_t index)
{
    return (char *)rows->items + index * list->size;
}

/* Such a row starts with its device. */
static bool is_of_one_device(const struct field *list)
{
    return list->type == FIELD_ARRAY && list->members->type == FIELD_DEVICE &&
           list->members != log_fields && strcmp(list->name, "failures") != 0;
}

static void drop_rows(struct result *result, const struct field *list)
{
    struct array *rows = FIELD_AT(struct array, result, list);
    size_t kept = 0;
    for (size_t i = 0; i < rows->count; i++) {
        void *row = row_at(list, rows, i);
        int64_t device = *(const int64_t *)row;
        bool is_of_job =
            list->members == finding_fields && ((struct finding *)row)->job_saving_ns >= 0;
        if (device >= 0 && result->devices.items[device].like >= 0 && !is_of_job)
            fields_deinit(list->members, row);
        else
            memmove(row_at(list, rows, kept++), row, list->size);
    }
    rows->count = kept;
}

/* Ranks share most of their frames. */
struct frame_copy {
    const struct frame_result *all;
    TABLE(struct frame_result) used;
};

static void renumber_frame(int64_t *index, void *context)
{
    struct frame_copy *copy = context;
    *index = TABLE_INTERN(&copy->used, &copy->all[*index]);
}

static void drop_frames(struct result *result)
{
    struct frame_copy copy = {result->frames.items};
    fields_each_index(result_fields, result, FIELD_FRAMES, renumber_frame, &copy);
    result->frames.count = 0;
    ARRAY_EACH (frame, &copy.used)
        *ARRAY_PUSH(&result->frames) = *frame;
    table_deinit(&copy.used);
}

static bool is_trimmed(const struct result *result)
{
    ARRAY_EACH (device, &result->devices)
        if (device->like >= 0)
            return true;
    return false;
}

void job_trim(struct result *result)
{
    drop_logs(result);
    if (!result->job.ranks || result->devices.count <= MOST_WHOLE || is_trimmed(result))
        return;
    choose_devices(result);
    for (const struct field *list = result_fields; list->type; list++)
        if (is_of_one_device(list))
            drop_rows(result, list);
    ARRAY_EACH (device, &result->devices)
        device->kernels.count = device->like >= 0 ? 0 : device->kernels.count;
    drop_frames(result);
}

/* `firsts` and `nexts` chain the devices that are like each one. */
static void copy_rows(struct result *result, const struct field *list, const int64_t *firsts,
                      const int64_t *nexts)
{
    struct array *rows = FIELD_AT(struct array, result, list);
    for (size_t i = 0, count = rows->count; i < count; i++) {
        int64_t device = *(const int64_t *)row_at(list, rows, i);
        for (int64_t other = device < 0 ? -1 : firsts[device]; other >= 0; other = nexts[other]) {
            void *copy = array_push(rows, list->size);
            memcpy(copy, row_at(list, rows, i), list->size);
            fields_detach(list->members, copy, &result->names);
            *(int64_t *)copy = other;
        }
    }
}

/* The rows that are copied count in the other's loops. */
static void copy_loops(struct device_result *to, const struct device_result *from)
{
    to->phases.count = to->kernels.count = 0;
    ARRAY_EACH (phase, &from->phases)
        *ARRAY_PUSH(&to->phases) = *phase;
    ARRAY_EACH (kernel, &from->kernels)
        *ARRAY_PUSH(&to->kernels) = *kernel;
    to->main_phase = to->iterations.count ? from->main_phase : -1;
}

void job_untrim(struct result *result)
{
    if (!is_trimmed(result))
        return;
    int64_t count = (int64_t)result->devices.count;
    struct device_result *devices = result->devices.items;
    OWNED int64_t *firsts = allocate((size_t)count, sizeof *firsts);
    OWNED int64_t *nexts = allocate((size_t)count, sizeof *nexts);
    for (int64_t i = 0; i < count; i++)
        firsts[i] = -1;
    for (int64_t i = count; i-- > 0;) {
        int64_t like = devices[i].like;
        if (like < 0 || like == i)
            continue;
        nexts[i] = firsts[like];
        firsts[like] = i;
        copy_loops(&devices[i], &devices[like]);
    }
    for (const struct field *list = result_fields; list->type; list++)
        if (is_of_one_device(list) && is_among(list->name, "calls|*sites|work|transfers"))
            copy_rows(result, list, firsts, nexts);
}
