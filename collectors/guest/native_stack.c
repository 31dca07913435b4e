/*
 * Unwinding costs microseconds, and a hot loop asks for the same few stacks again and again. So an
 * unwound stack is remembered as the places where its return addresses lay. When the stack pointer
 * is the same and those places still hold those addresses, it is the same stack. Checking from the
 * innermost frame outwards reads a frame only once its callee has vouched for it.
 */
#include "native_stack.h"

#include <limits.h>
#include <link.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <unistd.h>
#include <unwind.h>

#include "common.h"
#include "journal.h"

enum { MAX_FRAMES = 64, SETS = 64, WAYS = 8 };

struct walk {
    uintptr_t anchor; /* an address in native_stack_capture's frame */
    uint64_t id;
    uint32_t call, count;
    uintptr_t addresses[MAX_FRAMES];
    const uintptr_t *places[MAX_FRAMES];
};

static struct memo_set {
    atomic_flag busy;
    unsigned next;
    struct walk ways[WAYS];
} memo[SETS];

/* Reads other functions' frames, which a sanitizer would take for an overflow. */
__attribute__((no_sanitize("address"))) static bool still_holds(const struct walk *walk)
{
    for (uint32_t i = 0; i < walk->count; i++)
        if (*walk->places[i] != walk->addresses[i])
            return false;
    return true;
}

static _Unwind_Reason_Code add_frame(struct _Unwind_Context *context, void *data)
{
    struct walk *walk = data;
    uintptr_t address = _Unwind_GetIP(context), frame = _Unwind_GetCFA(context);
    if (address == 0)
        return _URC_END_OF_STACK;
    if (frame <= walk->anchor)
        return _URC_NO_REASON; /* the unwinder's frames and ours */
    walk->addresses[walk->count] = address;
    /* Where x86-64 keeps it. Elsewhere still_holds fails at once, and nothing is remembered. */
    walk->places[walk->count] = (const uintptr_t *)frame - 1;
    return ++walk->count == MAX_FRAMES ? _URC_END_OF_STACK : _URC_NO_REASON;
}

static uint64_t define_module(const char *name)
{
    char program[PATH_MAX];
    if (!name[0]) {
        ssize_t length = readlink("/proc/self/exe", program, sizeof program - 1);
        program[length > 0 ? length : 0] = '\0';
        name = program;
    }
    uint64_t path = journal_string(name), id = hash_mix(path, SPOOL_MODULE);
    struct stat status;
    if (!journal_knows(id) && stat(name, &status) == 0) {
        struct spool_module module = {SPOOL_HEAD(module, SPOOL_MODULE), path,
                                      (uint64_t)status.st_size, (uint64_t)status.st_mtime};
        journal_define(id, &module.head);
    }
    return path;
}

struct stack_record {
    struct spool_stack stack;
    struct spool_native_frame frames[MAX_FRAMES];
};

struct placement {
    const struct walk *walk;
    struct stack_record *record;
};

static int place_frames(struct dl_phdr_info *module, size_t size, void *data)
{
    (void)size;
    const struct placement *placement = data;
    uint64_t path = 0;
    for (unsigned s = 0; s < module->dlpi_phnum; s++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[s];
        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X))
            continue;
        for (uint32_t i = 0; i < placement->walk->count; i++) {
            uintptr_t offset = placement->walk->addresses[i] - module->dlpi_addr;
            if (offset - segment->p_vaddr >= segment->p_memsz)
                continue;
            if (!path)
                path = define_module(module->dlpi_name);
            placement->record->frames[i] = (struct spool_native_frame){path, offset};
        }
    }
    return 0;
}

static void define_stack(const struct walk *walk)
{
    size_t size = sizeof(struct spool_stack) + walk->count * sizeof(struct spool_native_frame);
    struct stack_record record = {.stack = {{(uint32_t)size, SPOOL_NATIVE_STACK}, walk->id}};
    dl_iterate_phdr(place_frames, &(struct placement){walk, &record});
    journal_define(walk->id, &record.stack.head);
}

__attribute__((noinline)) uint64_t native_stack_capture(uint32_t call)
{
    uintptr_t anchor = (uintptr_t)__builtin_frame_address(0);
    struct memo_set *set = &memo[hash_mix(anchor, call) % SETS];
    /* A set in use by another thread is passed over, never waited for. */
    bool owned = !atomic_flag_test_and_set_explicit(&set->busy, memory_order_acquire);
    uint64_t id = 0;
    for (unsigned i = 0; owned && !id && i < WAYS; i++) {
        const struct walk *way = &set->ways[i];
        if (way->anchor != anchor || way->call != call || !still_holds(way))
            continue;
        id = way->id;
        if (!journal_knows(id))
            define_stack(way);
    }
    if (!id) {
        struct walk walk = {.anchor = anchor, .call = call};
        _Unwind_Backtrace(add_frame, &walk);
        id = walk.id = hash_bytes(walk.addresses, walk.count * sizeof walk.addresses[0]);
        if (!journal_knows(id))
            define_stack(&walk);
        if (owned && journal_knows(id) && still_holds(&walk))
            set->ways[set->next++ % WAYS] = walk;
    }
    if (owned)
        atomic_flag_clear_explicit(&set->busy, memory_order_release);
    return id;
}
