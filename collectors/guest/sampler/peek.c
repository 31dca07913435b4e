#include "peek.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

/* A thread's id, and not the process's: the main thread may end before the others. */
static _Atomic pid_t target;

static size_t gather(const struct iovec *pieces, size_t count, void *into, size_t size)
{
    ssize_t got =
        target ? process_vm_readv(target, &(struct iovec){into, size}, 1, pieces, count, 0) : 0;
    return got > 0 ? (size_t)got : 0;
}

bool peek_init(void)
{
    target = (pid_t)syscall(SYS_gettid);
    pid_t copy;
    if (peek_stack(0, (uintptr_t)&target, &copy, sizeof copy) != sizeof copy)
        target = 0;
    return target != 0;
}

void peek_turn_to(uint32_t tid)
{
    target = (pid_t)tid;
}

size_t peek_some(uintptr_t address, void *into, size_t size)
{
    return address ? gather(&(struct iovec){(void *)address, size}, 1, into, size) : 0;
}

size_t peek_stack(uint32_t reader, uintptr_t address, void *into, size_t size)
{
    enum { MOST_PAGES = 17 };
    const size_t page = (size_t)getpagesize(), skipped = address % page;
    unsigned char is_resident[MOST_PAGES] = {0};
    if (!target || skipped + size > MOST_PAGES * page)
        return 0;
    /* At an unmapped page it fails, having told of those before. */
    mincore((void *)(address - skipped), skipped + size, is_resident);
    struct iovec from[MOST_PAGES], to[MOST_PAGES];
    size_t count = 0, end = 0;
    for (size_t i = 0, at = 0; at < size; at = ++i * page - skipped) {
        if (!(is_resident[i] & 1))
            continue;
        memset((char *)into + end, 0, at - end);
        end = (i + 1) * page - skipped < size ? (i + 1) * page - skipped : size;
        if (i == 0 || !(is_resident[i - 1] & 1)) {
            from[count] = (struct iovec){(void *)(address + at), 0};
            to[count++] = (struct iovec){(char *)into + at, 0};
        }
        from[count - 1].iov_len = to[count - 1].iov_len += end - at;
    }
    ssize_t left = process_vm_readv(reader ? (pid_t)reader : target, to, count, from, count, 0);
    for (size_t i = 0; i < count && left > 0; left -= (ssize_t)to[i++].iov_len)
        if ((size_t)left <= to[i].iov_len)
            return (size_t)((char *)to[i].iov_base - (char *)into) + (size_t)left;
    return 0;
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
