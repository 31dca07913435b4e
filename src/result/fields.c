#include "fields.h"

#include "rank_log.h"

/* Each table defines OF as its struct. */
#define PLAIN(kind, member)                                                   \
    {                                                                         \
        .name = #member, .type = FIELD_##kind, .offset = offsetof(OF, member) \
    }
#define INTEGER(member) PLAIN(INTEGER, member)
#define STRING(member) PLAIN(STRING, member)
#define LABELLED(kind, member, names, unknown)                                                    \
    {                                                                                             \
        .name = #member, .type = FIELD_##kind, .offset = offsetof(OF, member), .labels = (names), \
        .size = COUNT_OF(names), .otherwise = (unknown)                                           \
    }
#define LABEL(member, names, unknown) LABELLED(LABEL, member, names, unknown)
#define CAUSES LABELLED(TIMES, causes, cause_names, CAUSE_UNKNOWN)
#define STATES LABELLED(TIMES, host_states, state_names, STATE_UNSEEN)
#define STATE LABEL(state, state_names, STATE_UNSEEN)
#define OBJECT(member, fields)                                                                     \
    {                                                                                              \
        .name = #member, .type = FIELD_OBJECT, .offset = offsetof(OF, member), .members = (fields) \
    }
#define LIST_AS(key, member, fields)                                                             \
    {                                                                                            \
        .name = (key), .type = FIELD_ARRAY, .offset = offsetof(OF, member), .members = (fields), \
        .size = sizeof *((OF *)0)->member.items                                                  \
    }
#define LIST(member, fields) LIST_AS(#member, member, fields)
#define OPTIONAL_AS(key, member)                                                      \
    {                                                                                 \
        .name = (key), .type = FIELD_OPTIONAL_INTEGER, .offset = offsetof(OF, member) \
    }
#define PERIOD OPTIONAL_AS("period_steps", period.steps), OPTIONAL_AS("period_ns", period.time_ns)
#define NUMBERS_AS(key, member)                                               \
    {                                                                         \
        .name = (key), .type = FIELD_NUMBERS, .offset = offsetof(OF, member), \
        .size = sizeof *((OF *)0)->member.items                               \
    }
#define NUMBERS(member) NUMBERS_AS(#member, member)
#define CURVE(member) NUMBERS_AS(#member, member.stretches)
#define IN_PLACE(kind, member, at)                                                             \
    {                                                                                          \
        .name = #member, .type = FIELD_##kind, .offset = (at) + offsetof(struct place, member) \
    }
#define PLACE_AT(at)                                                                          \
    IN_PLACE(STRING, file, at), IN_PLACE(INTEGER, line, at), IN_PLACE(STRING, function, at),  \
        IN_PLACE(STRING, module, at), IN_PLACE(STRING, via, at), IN_PLACE(STRING, range, at), \
        IN_PLACE(STRING, package, at),                                                        \
    {                                                                                         \
        .name = "own", .type = FIELD_OPTIONAL_OBJECT,                                         \
        .offset = (at) + offsetof(struct place, own), .members = line_fields                  \
    }
#define OPTIONAL_OBJECT(member, fields)                                                 \
    {                                                                                   \
        .name = #member, .type = FIELD_OPTIONAL_OBJECT, .offset = offsetof(OF, member), \
        .members = (fields)                                                             \
    }
#define OPTIONAL_LINE(member) OPTIONAL_OBJECT(member, line_fields)
#define PLACE PLACE_AT(offsetof(OF, place))
#define TRACING(kind) PLAIN(kind, tracing_ns), PLAIN(OPTIONAL_INTEGER, tracing_uncertainty_ns)
#define SAVINGS                                                 \
    INTEGER(saving_ns), LABEL(basis, basis_names, BASIS_BOUND), \
        PLAIN(OPTIONAL_INTEGER, untraced_saving_ns)
#define DEVICE PLAIN(DEVICE, device)
#define END               \
    {                     \
        .type = FIELD_END \
    }

/* clang-format off */
#define OF struct source_line
static const struct field line_fields[] = {STRING(file), INTEGER(line), STRING(function), END};
#undef OF

const struct field place_fields[] = {PLACE_AT(0), END};

#define OF struct window_choice
const struct field window_fields[] = {
    STRING(kind), PLAIN(OPTIONAL_STRING, range), PLAIN(OPTIONAL_STRING, step), PLAIN(BOOL, steady),
    PLAIN(OPTIONAL_INTEGER, from_ns), PLAIN(OPTIONAL_INTEGER, to_ns),
    PLAIN(OPTIONAL_INTEGER, ignore_gaps_over_ns), END};
#undef OF

#define OF struct process_times
static const struct field process_fields[] = {
    INTEGER(wall_ns), INTEGER(before_cuda_ns), INTEGER(before_window_ns), INTEGER(after_window_ns),
    END};
#undef OF

#define OF struct trace_summary
static const struct field trace_fields[] = {
    STRING(source), STRING(window), PLAIN(BOOL, complete), INTEGER(lost_records), STRING(command),
    PLAIN(BOOL, keeps_arguments), PLAIN(OPTIONAL_INTEGER, exit_status),
    OBJECT(window_choice, window_fields), OPTIONAL_OBJECT(process, process_fields), END};
#undef OF

#define OF struct iteration_summary
static const struct field iteration_fields[] = {
    INTEGER(count), PLAIN(OPTIONAL_STRING, range), OPTIONAL_OBJECT(loop, place_fields),
    INTEGER(operations), INTEGER(span_ns), INTEGER(outside_ns),
    INTEGER(idle_ns), INTEGER(startup_ns), INTEGER(median_ns), INTEGER(p99_ns), INTEGER(worst_ns),
    CAUSES, STATES, TRACING(OPTIONAL_SIGNED), INTEGER(saving_ns), PLAIN(OPTIONAL_INTEGER, untraced_saving_ns),
    {"basis", FIELD_OPTIONAL_STRING, .offset = offsetof(OF, found_by)},
    {"saving_basis", FIELD_LABEL, BASIS_BOUND, offsetof(OF, basis), .labels = basis_names,
     .size = BASIS_COUNT}, END};
#undef OF

#define OF struct phase_result
static const struct field phase_fields[] = {
    LABEL(kind, phase_kind_names, PHASE_OTHER), PLAIN(OPTIONAL_STRING, name), INTEGER(start_ns),
    INTEGER(end_ns), INTEGER(idle_ns), INTEGER(steps), OPTIONAL_OBJECT(loop, place_fields),
    INTEGER(median_ns), INTEGER(launches), INTEGER(graph_launches),
    PLAIN(OPTIONAL_INTEGER, slow_steps), INTEGER(slow_ns), INTEGER(request_ns), END};
#undef OF

#define OF struct kernel_count
static const struct field kernel_fields[] = {
    STRING(name), INTEGER(count), INTEGER(phase), OPTIONAL_LINE(own), END};
#undef OF

#define OF struct loop_calls
static const struct field loop_call_fields[] = {
    PLAIN(OPTIONAL_INTEGER, phase), PLAIN(OPTIONAL_INTEGER, stack), INTEGER(count),
    INTEGER(at_edges), INTEGER(first), PLAIN(OPTIONAL_INTEGER, usual), PLAIN(REAL, swing), STRING(after), END};
#undef OF

#define OF struct request_summary
static const struct field request_fields[] = {
    INTEGER(idle_ns), PLAIN(BOOL, is_guess), INTEGER(hold_ns), OPTIONAL_OBJECT(hold, place_fields),
    END};
#undef OF

#define OF struct slow_site
static const struct field slow_site_fields[] = {
    LABEL(kind, slow_kind_names, SLOW_UNKNOWN), PLAIN(OPTIONAL_STRING, cause),
    PLAIN(OPTIONAL_STRING, state), PLAIN(OPTIONAL_STRING, name), PLACE, INTEGER(extra_ns),
    INTEGER(steps), PERIOD, END};
#undef OF

#define OF struct slow_step
static const struct field slow_step_fields[] = {
    INTEGER(step), INTEGER(start_ns), INTEGER(duration_ns), INTEGER(extra_ns),
    PLAIN(OPTIONAL_INTEGER, site), END};
#undef OF

#define OF struct slow_steps
static const struct field slow_fields[] = {
    PLAIN(OPTIONAL_INTEGER, count), INTEGER(extra_ns), PERIOD,
    LIST_AS("sites", sites.all, slow_site_fields), LIST(slowest, slow_step_fields), END};
#undef OF

#define OF struct drift
static const struct field drift_fields[] = {
    INTEGER(first_ns), INTEGER(last_ns), OPTIONAL_AS("sudden_step", sudden_step),
    LIST_AS("sites", sites.all, slow_site_fields), END};
#undef OF

#define OF struct device_result
static const struct field device_fields[] = {
    INTEGER(id), STRING(name), PLAIN(OPTIONAL_STRING, host), PLAIN(OPTIONAL_INTEGER, rank),
    STRING(program), INTEGER(multiprocessors), INTEGER(operations), INTEGER(start_ns),
    INTEGER(window_ns), INTEGER(busy_ns), INTEGER(idle_ns), INTEGER(copy_only_ns),
    INTEGER(comm_only_ns), INTEGER(widened_ns), PLAIN(OPTIONAL_REAL, fill), CAUSES, STATES,
    INTEGER(cpu_wait_ns), INTEGER(doubtful_ns), PLAIN(OPTIONAL_INTEGER, stall_ns),
    PLAIN(OPTIONAL_INTEGER, rank_wait_ns), INTEGER(clock_ns), PLAIN(DEVICE, like),
    OPTIONAL_OBJECT(requests, request_fields), PLAIN(BOOL, healthy),
    TRACING(OPTIONAL_INTEGER), PLAIN(OPTIONAL_STRING, tracing_basis), SAVINGS,
    OBJECT(iterations, iteration_fields), OBJECT(slow_steps, slow_fields),
    OPTIONAL_OBJECT(drift, drift_fields), LIST(phases, phase_fields),
    PLAIN(OPTIONAL_INTEGER, main_phase), LIST(kernels, kernel_fields), END};
#undef OF

#define OF struct call_result
static const struct field call_fields[] = {
    DEVICE, STRING(api), INTEGER(count), INTEGER(idle_ns), INTEGER(total_ns), INTEGER(busy_ns),
    INTEGER(drains), INTEGER(exposed_ns), PLAIN(REAL, per_iteration), INTEGER(repeats), END};
#undef OF

#define OF struct frame_result
static const struct field frame_fields[] = {
    STRING(function), STRING(file), INTEGER(line), STRING(module), STRING(package), END};
#undef OF

#define OF struct stack_result
static const struct field stack_fields[] = {
    {.name = "frames", .type = FIELD_FRAMES, .offset = offsetof(OF, frames),
     .size = sizeof(int64_t)},
    INTEGER(count), PLAIN(REAL, per_iteration), END};
#undef OF

#define OF struct behind_result
static const struct field behind_fields[] = {PLACE, STATE, PLAIN(REAL, share), INTEGER(saving_ns), END};
#undef OF

#define OF struct caller_result
static const struct field caller_fields[] = {OBJECT(line, line_fields), PLAIN(REAL, share), END};
#undef OF

#define OF struct site_result
const struct field site_fields[] = {
    DEVICE, STRING(api), PLACE, INTEGER(count), INTEGER(idle_ns), INTEGER(total_ns),
    PLAIN(REAL, per_iteration), INTEGER(repeats), LIST(stacks, stack_fields),
    LIST(loops, loop_call_fields), END};
static const struct field hint_fields[] = {DEVICE, STRING(api), PLACE, INTEGER(count), END};
const struct field finding_site_fields[] = {
    PLACE, INTEGER(count), INTEGER(idle_ns), INTEGER(total_ns), PLAIN(OPTIONAL_STRING, state),
    INTEGER(saving_ns), LIST(behind, behind_fields), LIST(callers, caller_fields), END};
static const struct field blocker_fields[] = {PLACE, INTEGER(count), PLAIN(REAL, per_iteration), END};
#undef OF

#define OF struct finding
const struct field finding_fields[] = {
    DEVICE, STRING(fix), STRING(title), SAVINGS, PLAIN(OPTIONAL_INTEGER, untraced_uncertainty_ns),
    INTEGER(saving_low_ns), INTEGER(saving_high_ns), INTEGER(outside_ns),
    PLAIN(OPTIONAL_STRING, after), PLAIN(OPTIONAL_STRING, same_as),
    PLAIN(OPTIONAL_INTEGER, phase), PLAIN(BOOL, without_steps),
    PLAIN(BOOL, recurring), LIST(apis, NULL), LIST(sites, finding_site_fields),
    LIST(blockers, blocker_fields), PLAIN(OPTIONAL_STRING, waited_on), STRING(evidence), STRING(advice), STRING(advice_source),
    PLAIN(OPTIONAL_INTEGER, worst_gap_ns), NUMBERS(ranks), PLAIN(OPTIONAL_INTEGER, job_saving_ns), END};
#undef OF

#define OF struct range_result
static const struct field range_fields[] = {DEVICE, STRING(name), INTEGER(idle_ns), END};
#undef OF

#define OF struct host_result
static const struct field host_fields[] = {
    DEVICE, STRING(after), STRING(before), STRING(range), PLAIN(OPTIONAL_STRING, waited_on),
    INTEGER(count), INTEGER(idle_ns), END};
#undef OF

#define OF struct worker_stack
static const struct field worker_stack_fields[] = {
    STATE, PLAIN(REAL, share), LIST(stack, frame_fields), END};
#undef OF

#define OF struct host_stack
static const struct field host_stack_fields[] = {
    DEVICE, STATE, INTEGER(idle_ns), INTEGER(samples), LIST(stack, frame_fields),
    LIST(holder, frame_fields), PLAIN(OPTIONAL_STRING, reason), LIST(behind, worker_stack_fields),
    END};
#undef OF

#define OF struct host_site
static const struct field host_site_fields[] = {
    DEVICE, STATE, INTEGER(idle_ns), INTEGER(iterations_ns), INTEGER(samples), PLACE,
    STRING(library),
    OPTIONAL_LINE(holder), PLAIN(OPTIONAL_STRING, reason), END};
#undef OF

#define OF struct gap_call
static const struct field gap_call_fields[] = {STRING(api), INTEGER(count), INTEGER(idle_ns), END};
#undef OF

#define OF struct gap_result
const struct field gap_fields[] = {
    DEVICE, INTEGER(start_ns), INTEGER(duration_ns), LABEL(cause, cause_names, CAUSE_UNKNOWN),
    CAUSES, STRING(after), STRING(before), PLAIN(OPTIONAL_STRING, drained_by),
    PLAIN(OPTIONAL_STRING, waited_on), PLAIN(OPTIONAL_STRING, reason), PLACE,
    LIST(calls, gap_call_fields), LIST(host, host_site_fields), END};
#undef OF

#define OF struct work_result
static const struct field work_fields[] = {
    DEVICE, STRING(kind), STRING(name), STRING(full_name), INTEGER(count), INTEGER(total_ns),
    INTEGER(median_ns), INTEGER(bytes), INTEGER(blocks), OPTIONAL_OBJECT(place, place_fields),
    PLAIN(OPTIONAL_STRING, layer), END};
#undef OF

#define OF struct transfer_result
static const struct field transfer_fields[] = {
    DEVICE, STRING(name), PLACE, INTEGER(count), INTEGER(bytes), INTEGER(total_ns), END};
#undef OF

#define OF struct source_result
static const struct field source_fields[] = {STRING(file), INTEGER(hash), END};
#undef OF

#define OF struct failure_result
static const struct field failure_fields[] = {
    DEVICE, STRING(api), INTEGER(status), STRING(error), INTEGER(count), PLACE, END};
#undef OF

#define OF struct warning
const struct field warning_fields[] = {STRING(code), STRING(message), END};
#undef OF

#define OF struct explanation
static const struct field explanation_fields[] = {DEVICE, STRING(topic), STRING(text), END};
#undef OF

#define OF struct straggler
static const struct field straggler_fields[] = {DEVICE, PLAIN(OPTIONAL_STRING, reason), END};
#undef OF

#define OF struct late_rank
static const struct field late_fields[] = {
    INTEGER(rank), DEVICE, INTEGER(caused_wait_ns), INTEGER(times_last),
    PLAIN(OPTIONAL_STRING, doing), END};
#undef OF

#define OF struct collective_result
static const struct field collective_fields[] = {
    STRING(call), PLACE, INTEGER(count), INTEGER(bytes), INTEGER(wait_ns), INTEGER(transfer_ns),
    PLAIN(OPTIONAL_INTEGER, last_rank), INTEGER(last_wait_ns), END};
#undef OF

#define OF struct job_result
const struct field job_fields[] = {
    INTEGER(ranks), NUMBERS(missing_ranks), INTEGER(steps), INTEGER(step_ns), INTEGER(collectives),
    INTEGER(unmatched), INTEGER(wait_ns), INTEGER(transfer_ns), INTEGER(compute_ns),
    INTEGER(exposed_wait_ns), INTEGER(exposed_transfer_ns), PLAIN(BOOL, is_sampled),
    LIST(late, late_fields), LIST(lines, collective_fields), END};
#undef OF

#define OF struct meeting_line
static const struct field meeting_line_fields[] = {STRING(call), PLACE, END};
#undef OF

#define OF struct channel
static const struct field channel_fields[] = {
    STRING(group), STRING(call), PLAIN(OPTIONAL_INTEGER, from), PLAIN(OPTIONAL_INTEGER, to),
    INTEGER(size), INTEGER(receives), END};
#undef OF

#define OF struct rank_gain
static const struct field gain_fields[] = {
    OBJECT(finding, finding_fields), PLAIN(BOOL, is_minor), CURVE(idle), END};
#undef OF

#define OF struct rank_log
const struct field log_fields[] = {
    DEVICE, STRING(gpu), STRING(process), INTEGER(job_size), INTEGER(epoch), INTEGER(start),
    INTEGER(end), NUMBERS(marks), LIST(lines, meeting_line_fields), LIST(channels, channel_fields),
    NUMBERS(meetings), NUMBERS(ties), NUMBERS(ways), CURVE(compute), CURVE(queued),
    LIST(gains, gain_fields), END};
#undef OF

#define OF struct result
const struct field result_fields[] = {
    INTEGER(schema), OBJECT(trace, trace_fields), LIST(devices, device_fields),
    OPTIONAL_OBJECT(job, job_fields), OBJECT(straggler, straggler_fields),
    LIST(findings, finding_fields), LIST(calls, call_fields),
    LIST(sites, site_fields), LIST(ranges, range_fields), LIST(host_code, host_fields),
    LIST(gaps, gap_fields), LIST(work, work_fields), LIST(transfers, transfer_fields),
    LIST(sources, source_fields), LIST(failures, failure_fields),
    LIST(warnings, warning_fields), LIST(frames, frame_fields), LIST(host_sites, host_site_fields),
    LIST(host, host_stack_fields), LIST(more_sites, site_fields), LIST(graph_sites, hint_fields),
    LIST(wait_sites, hint_fields), LIST(explanations, explanation_fields),
    LIST(rank_logs, log_fields), END};
#undef OF
/* clang-format on */

static void *item_at(const struct field *field, const struct array *array, size_t index)
{
    return (char *)array->items + index * field->size;
}

static bool is_string(const struct field *field)
{
    return field->type == FIELD_STRING || field->type == FIELD_OPTIONAL_STRING;
}

static bool is_object(const struct field *field)
{
    return field->type == FIELD_OBJECT || field->type == FIELD_OPTIONAL_OBJECT;
}

static bool is_array(const struct field *field)
{
    return field->type == FIELD_ARRAY || field->type == FIELD_FRAMES ||
           field->type == FIELD_NUMBERS;
}

static bool is_blank(const struct field *field, const void *value)
{
    if (field->type == FIELD_OPTIONAL_INTEGER)
        return *(const int64_t *)value <= 0;
    return is_object(field)            ? fields_are_blank(field->members, value)
           : is_array(field)           ? !((const struct array *)value)->count
           : is_string(field)          ? !**(const char *const *)value
           : field->type == FIELD_BOOL ? !*(const bool *)value
                                       : !*(const int64_t *)value;
}

bool fields_are_blank(const struct field *fields, const void *object)
{
    for (const struct field *field = fields; field->type; field++)
        if (!is_blank(field, FIELD_AT(const void, object, field)))
            return false;
    return true;
}

void fields_init(const struct field *fields, void *object)
{
    for (const struct field *field = fields; field->type; field++)
        if (is_string(field))
            *FIELD_AT(const char *, object, field) = "";
        else if (field->type == FIELD_OPTIONAL_INTEGER || field->type == FIELD_OPTIONAL_SIGNED ||
                 field->type == FIELD_DEVICE)
            *FIELD_AT(int64_t, object, field) = -1;
        else if (field->type == FIELD_OPTIONAL_REAL)
            *FIELD_AT(double, object, field) = -1;
        else if (is_object(field))
            fields_init(field->members, FIELD_AT(void, object, field));
}

void fields_deinit(const struct field *fields, void *object)
{
    for (const struct field *field = fields; field->type; field++) {
        if (is_object(field))
            fields_deinit(field->members, FIELD_AT(void, object, field));
        if (!is_array(field))
            continue;
        struct array *array = FIELD_AT(struct array, object, field);
        for (size_t i = 0; field->members && i < array->count; i++)
            fields_deinit(field->members, item_at(field, array, i));
        array_deinit(array);
    }
}

static void detach_array(const struct field *field, struct array *array, struct names *names)
{
    struct array shared = *array;
    *array = (struct array){0};
    for (size_t i = 0; i < shared.count; i++) {
        void *item =
            memcpy(array_push(array, field->size), item_at(field, &shared, i), field->size);
        if (field->members)
            fields_detach(field->members, item, names);
        else if (field->type == FIELD_ARRAY)
            *(const char **)item = names_keep(names, *(const char **)item);
    }
}

void fields_detach(const struct field *fields, void *object, struct names *names)
{
    for (const struct field *field = fields; field->type; field++)
        if (is_string(field))
            *FIELD_AT(const char *, object, field) =
                names_keep(names, *FIELD_AT(const char *, object, field));
        else if (is_object(field))
            fields_detach(field->members, FIELD_AT(void, object, field), names);
        else if (is_array(field))
            detach_array(field, FIELD_AT(struct array, object, field), names);
}

void fields_each_index(const struct field *fields, void *object, enum field_type type,
                       void (*visit)(int64_t *index, void *context), void *context)
{
    for (const struct field *field = fields; field->type; field++) {
        if (is_object(field)) {
            fields_each_index(field->members, FIELD_AT(void, object, field), type, visit, context);
        } else if (is_array(field) && (field->members || field->type == type)) {
            const struct array *array = FIELD_AT(struct array, object, field);
            for (size_t i = 0; i < array->count; i++)
                if (field->members)
                    fields_each_index(field->members, item_at(field, array, i), type, visit,
                                      context);
                else
                    visit(item_at(field, array, i), context);
        } else if (field->type == type) {
            visit(FIELD_AT(int64_t, object, field), context);
        }
    }
}
