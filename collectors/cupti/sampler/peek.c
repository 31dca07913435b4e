#include "peek.h"

#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

/* The sampler's own id, and not the process's: the main thread may end before the others. */
static pid_t self;

static size_t gather(const struct iovec *pieces, size_t count, void *into, size_t size)
{
    ssize_t got =
        self ? process_vm_readv(self, &(struct iovec){into, size}, 1, pieces, count, 0) : 0;
    return got > 0 ? (size_t)got : 0;
}

bool peek_init(void)
{
    self = (pid_t)syscall(SYS_gettid);
    pid_t copy;
    if (!peek((uintptr_t)&self, &copy, sizeof copy))
        self = 0;
    return self != 0;
}

size_t peek_some(uintptr_t address, void *into, size_t size)
{
    return address ? gather(&(struct iovec){(void *)address, size}, 1, into, size) : 0;
}

bool peek(uintptr_t address, void *into, size_t size)
{
    return peek_some(address, into, size) == size;
}

uintptr_t peek_word(uintptr_t address)
{
    uintptr_t word = 0;
    return peek(address, &word, sizeof word) ? word : 0;
}

bool peek_each(const uintptr_t *addresses, size_t count, void *into, size_t size)
{
    struct iovec pieces[PEEK_MOST_PIECES];
    for (size_t i = 0; i < count; i++)
        pieces[i] = (struct iovec){(void *)addresses[i], size};
    return gather(pieces, count, into, count * size) == count * size;
}
