#include "kineto_event.h"

#include "collectors/import/cupti_codes.h"
#include "src/base/table.h"

void kineto_event_deinit(struct kineto_event *event)
{
    text_deinit(&event->name);
    text_deinit(&event->call_stack);
    text_deinit(&event->copy_kind);
    text_deinit(&event->owner);
    text_deinit(&event->collective.name);
    text_deinit(&event->collective.group);
    text_deinit(&event->collective.ranks);
    text_deinit(&event->collective.type);
}

enum kineto_category kineto_category_of(const struct json_lexer *lexer)
{
#define CATEGORY(name, category)                  \
    {                                             \
        name, sizeof(name) - 1, KINETO_##category \
    }
    static const struct {
        const char *name;
        size_t length;
        enum kineto_category category;
    } categories[] = {
        CATEGORY("cpu_op", OPERATOR),       CATEGORY("python_function", PYTHON),
        CATEGORY("cuda_runtime", CALL),     CATEGORY("kernel", KERNEL),
        CATEGORY("cuda_driver", CALL),      CATEGORY("gpu_memcpy", COPY),
        CATEGORY("gpu_memset", MEMSET),     CATEGORY("user_annotation", ANNOTATION),
        CATEGORY("cuda_sync", SYNC),        CATEGORY("overhead", OVERHEAD),
        CATEGORY("Operator", OLD_OPERATOR), CATEGORY("Runtime", CALL),
        CATEGORY("Kernel", KERNEL),         CATEGORY("Memcpy", COPY),
        CATEGORY("Memset", MEMSET),
    };
    for (size_t i = 0; i < COUNT_OF(categories); i++)
        if (lexer->length == categories[i].length &&
            memcmp(lexer->text, categories[i].name, lexer->length) == 0)
            return categories[i].category;
    return KINETO_IGNORED;
}

/* An id may be a number, "5555" or "stream 7"; any other text gets a number of its own. */
static void read_id(struct json_lexer *lexer, int64_t *id, struct text *owner)
{
    enum json_token token = json_value(lexer);
    json_skip(lexer, token);
    if ((token != JSON_NUMBER && token != JSON_STRING) || json_scaled_integer(lexer, 0, id))
        return;
    const char *space = memrchr(lexer->text, ' ', lexer->length);
    *id = (int64_t)hash_bytes(lexer->text, lexer->length);
    const char *bracket = memchr(lexer->text, ']', lexer->length);
    if (owner && bracket && lexer->text[0] == '[')
        text_append(owner, lexer->text, (size_t)(bracket + 1 - lexer->text));
    if (space) {
        lexer->length -= (size_t)(space + 1 - lexer->text);
        lexer->text = space + 1;
        json_scaled_integer(lexer, 0, id);
    }
}

static void read_text(struct json_lexer *lexer, struct text *text)
{
    enum json_token token = json_value(lexer);
    text_clear(text);
    if (token == JSON_STRING)
        text_append(text, lexer->text, lexer->length);
    json_skip(lexer, token);
}

static void read_sizes(struct json_lexer *lexer, int64_t sizes[3])
{
    if (!json_enter(lexer, JSON_ARRAY))
        return;
    sizes[0] = sizes[1] = sizes[2] = 1;
    enum json_token token;
    for (size_t i = 0; json_next_item(lexer, &token); json_skip(lexer, token), i++)
        if (i < 3 && !((token == JSON_NUMBER || token == JSON_STRING) &&
                       json_scaled_integer(lexer, 0, &sizes[i])))
            sizes[i] = 0; /* which makes the whole size unknown */
}

/* By name, or by CUPTI's number. */
static enum memory read_memory(struct json_lexer *lexer)
{
    enum json_token token = json_value(lexer);
    int64_t number = 0;
    OWNED char *name =
        format_string("%.*s", token == JSON_STRING ? (int)lexer->length : 0, lexer->text);
    if (token == JSON_NUMBER)
        json_scaled_integer(lexer, 0, &number);
    json_skip(lexer, token);
    return name[0] ? memory_by_name(name) : cupti_memory(number);
}

/* PyTorch's torch/csrc/profiler/util.h names these. It skips a value that is none of them. */
static void read_collective(struct json_lexer *lexer, struct kineto_collective *collective)
{
    if (json_is(lexer, "Collective name"))
        read_text(lexer, &collective->name);
    else if (json_is(lexer, "Process Group Name"))
        read_text(lexer, &collective->group);
    else if (json_is(lexer, "Process Group Ranks"))
        read_text(lexer, &collective->ranks);
    else if (json_is(lexer, "dtype"))
        read_text(lexer, &collective->type);
    else if (json_is(lexer, "Group size"))
        json_read_integer(lexer, 0, &collective->size);
    else if (json_is(lexer, "In msg nelems"))
        json_read_integer(lexer, 0, &collective->elements);
    else if (json_is(lexer, "Src Rank") || json_is(lexer, "Dst Rank"))
        json_read_integer(lexer, 0, &collective->peer);
    else
        json_skip(lexer, json_value(lexer));
}

static void clear_collective(struct kineto_collective *collective)
{
    text_clear(&collective->name);
    text_clear(&collective->group);
    text_clear(&collective->ranks);
    text_clear(&collective->type);
    collective->size = 0;
    collective->elements = collective->peer = -1;
}

static void read_arguments(struct json_lexer *lexer, struct kineto_event *event)
{
    struct kineto_numbers *numbers = &event->numbers;
    if (!json_enter(lexer, JSON_OBJECT))
        return;
    while (json_next_key(lexer)) {
        if (json_is(lexer, "correlation"))
            json_read_integer(lexer, 0, &numbers->correlation);
        else if (json_is(lexer, "device"))
            json_read_integer(lexer, 0, &numbers->device);
        else if (json_is(lexer, "stream"))
            json_read_integer(lexer, 0, &numbers->stream);
        else if (json_is(lexer, "bytes"))
            json_read_integer(lexer, 0, &numbers->bytes);
        else if (json_is(lexer, "grid"))
            read_sizes(lexer, numbers->grid);
        else if (json_is(lexer, "block"))
            read_sizes(lexer, numbers->block);
        else if (json_is(lexer, "registers per thread"))
            json_read_integer(lexer, 0, &numbers->registers);
        else if (json_is(lexer, "shared memory"))
            json_read_integer(lexer, 0, &numbers->shared_bytes);
        else if (json_is(lexer, "wait_on_stream"))
            json_read_integer(lexer, 0, &numbers->waited_stream);
        else if (json_is(lexer, "wait_on_cuda_event_record_corr_id"))
            json_read_integer(lexer, 0, &numbers->waited_record);
        else if (json_is(lexer, "Call stack"))
            read_text(lexer, &event->call_stack);
        else if (json_is(lexer, "kind") || json_is(lexer, "copy kind"))
            read_text(lexer, &event->copy_kind);
        else if (json_is(lexer, "src kind"))
            numbers->source = read_memory(lexer);
        else if (json_is(lexer, "dst kind") || json_is(lexer, "memory kind"))
            numbers->destination = read_memory(lexer);
        else
            read_collective(lexer, &event->collective);
    }
}

static bool has_arguments(enum kineto_category category)
{
    return category != KINETO_OPERATOR && category != KINETO_PYTHON &&
           category != KINETO_ANNOTATION;
}

/* '?' for one that is not read. */
static char read_phase(struct json_lexer *lexer)
{
    enum json_token token = json_value(lexer);
    json_skip(lexer, token);
    bool is_letter = token == JSON_STRING && lexer->length == 1;
    char phase = is_letter ? lexer->text[0] : '?';
    return phase == 'X' || phase == 'B' || phase == 'E' ? phase : '?';
}

static enum kineto_category read_category(struct json_lexer *lexer)
{
    enum json_token token = json_value(lexer);
    json_skip(lexer, token);
    return token == JSON_STRING ? kineto_category_of(lexer) : KINETO_IGNORED;
}

static void settle(struct kineto_event *event, char phase)
{
    struct kineto_numbers *numbers = &event->numbers;
    bool is_edge = (phase == 'B' || phase == 'E') && numbers->start != KINETO_ABSENT;
    event->phase = is_edge ? phase : 'X';
    bool timed = numbers->start != KINETO_ABSENT && (is_edge || numbers->duration != KINETO_ABSENT);
    /* GPU work without times is kept, so that the report can say that it is missing. */
    if (phase == '?' || (!timed && (phase == 'E' || event->category > KINETO_MEMSET)))
        event->category = KINETO_IGNORED;
    else if (!timed)
        numbers->start = numbers->duration = 0;
}

bool kineto_event_read(struct json_lexer *lexer, struct kineto_event *event)
{
    const int64_t absent = KINETO_ABSENT;
    struct kineto_numbers *numbers = &event->numbers;
    *numbers = (struct kineto_numbers){absent, absent, absent, absent, absent,
                                       absent, absent, absent, absent, absent};
    event->category = KINETO_IGNORED;
    text_clear(&event->name);
    text_clear(&event->call_stack);
    text_clear(&event->copy_kind);
    text_clear(&event->owner);
    clear_collective(&event->collective);
    int outside = lexer->depth - 1;
    char phase = 0;
    bool ignored = false;
    while (!ignored && json_next_key(lexer)) {
        if (json_is(lexer, "ph")) {
            phase = read_phase(lexer);
            ignored = phase == '?';
        } else if (json_is(lexer, "cat")) {
            event->category = read_category(lexer);
            /* A begin that is not read still has an end, which must not close another. */
            ignored = phase == 'X' && event->category == KINETO_IGNORED;
        } else if (json_is(lexer, "name")) {
            read_text(lexer, &event->name);
        } else if (json_is(lexer, "pid")) {
            read_id(lexer, &numbers->pid, &event->owner);
        } else if (json_is(lexer, "tid")) {
            read_id(lexer, &numbers->tid, NULL);
        } else if (json_is(lexer, "ts")) {
            json_read_integer(lexer, 3, &numbers->start);
        } else if (json_is(lexer, "dur")) {
            json_read_integer(lexer, 3, &numbers->duration);
        } else if (json_is(lexer, "args") && has_arguments(event->category)) {
            read_arguments(lexer, event);
        } else {
            json_skip(lexer, json_value(lexer));
        }
    }
    while (ignored && json_next_key(lexer))
        json_skip(lexer, json_value(lexer));
    settle(event, phase);
    return lexer->depth == outside;
}
