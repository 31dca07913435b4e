#include "sampled_stack.h"

#include "src/trace/packages.h"

static bool is_libc(const char *module)
{
    static const char *const names[] = {"libc.so", "libc-", "libpthread", "linux-vdso", NULL};
    return starts_with_any(base_name(module), names);
}

static bool is_nameless(const struct named_frame *frame)
{
    return !frame->function[0] || frame->function[0] == '+';
}

/* "fread" for "_IO_fread", "pwrite" for "__libc_pwrite64", "memmove" for "__memmove_avx512". */
static uint32_t push_libc(struct trace *trace, uint32_t caller, const char *name)
{
    static const char *const prefixes[] = {"__GI_", "__libc_", "_IO_new_", "_IO_", "_", "new_"};
    static const char *const suffixes[] = {"@", "64", "_avx", "_evex", "_sse", "_erms", "_slow"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        while (starts_with(name, prefixes[i]))
            name += strlen(prefixes[i]);
    OWNED char *plain = copy_string(name);
    for (size_t i = 0; i < COUNT_OF(suffixes); i++)
        if (strstr(plain, suffixes[i]))
            *strstr(plain, suffixes[i]) = '\0';
    return stack_push(trace, caller, &(struct named_frame){plain, "", "libc.so.6", 0});
}

/* Under Python frames, those from the interpreter's innermost outwards only say the same again. */
static size_t native_count(const struct thread_stack *stack)
{
    const struct named_frame *frames = stack->native.all.items;
    size_t count = 0;
    while (count < stack->native.all.count &&
           !(stack->python.all.count && is_interpreter(frames[count].module)))
        count++;
    return count;
}

/* libc's frames around main() and a thread's start say nothing, and its inner ones little. */
static uint32_t push_native(const struct thread_stack *stack, const char *call, uint32_t caller,
                            struct trace *trace)
{
    const struct named_frame *frames = stack->native.all.items;
    size_t end = native_count(stack), first = 0;
    while (first < end && is_libc(frames[first].module))
        first++;
    for (size_t at = end; at-- > first;) {
        struct named_frame frame = frames[at];
        if (is_libc(frame.module) || strcmp(frame.function, "_start") == 0)
            continue;
        if (is_nameless(&frame)) {
            if (at + 1 < end && is_nameless(&frames[at + 1]) &&
                strcmp(frames[at + 1].module, frame.module) == 0)
                continue;
            TEXT(package);
            frame_package(&package, "", "", frame.module);
            /* An address that is no return address is seldom seen twice. */
            frame.function = package.length || at == 0 ? "" : frame.function;
        }
        caller = stack_push(trace, caller, &frame);
    }
    while (first > 0 && is_nameless(&frames[first - 1]))
        first--;
    const char *entry = first > 0 && !starts_with(frames[first - 1].function, "syscall")
                            ? frames[first - 1].function
                            : call;
    return entry[0] ? push_libc(trace, caller, entry) : caller;
}

uint32_t sampled_stack_add(const struct thread_stack *stack, const char *call, struct trace *trace)
{
    uint32_t caller = 0;
    for (size_t at = stack->python.all.count; at-- > 0;)
        caller = stack_push(trace, caller, &stack->python.all.items[at]);
    return push_native(stack, call, caller, trace);
}
