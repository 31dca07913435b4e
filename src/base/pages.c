#include "pages.h"

#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/statvfs.h>
#include <time.h>
#include <unistd.h>

#include "temporary.h"

enum {
    LEAST_BLOCK = 256 << 10, /* a smaller one is zeroed sooner than it is mapped */
    HUGE_PAGE = 2 << 20,
    SMALLEST_PAGE = 4096,
    FILES_IN_LIMIT = 256, /* blocks under this part of the limit are not worth a descriptor */
    LEAST_READ_AHEAD = 128 << 10,
    TRIM_PERIOD_NS = 2000000,
};

struct block {
    void *start;
    size_t bytes;
    int file; /* -1: it is ordinary memory */
    struct block *next;
};

static struct {
    pthread_mutex_t lock;
    size_t limit, in_memory;
    struct block *blocks;
    bool is_trimming;
} pages = {PTHREAD_MUTEX_INITIALIZER, SIZE_MAX};

static void unlock(pthread_mutex_t **lock)
{
    pthread_mutex_unlock(*lock);
}

#define LOCK_PAGES                                        \
    CLEANUP(unlock) pthread_mutex_t *lock_ = &pages.lock; \
    pthread_mutex_lock(lock_)

void pages_limit(size_t bytes)
{
    pages.limit = bytes;
}

size_t pages_current_limit(void)
{
    return pages.limit;
}

bool pages_suit(size_t bytes)
{
    return bytes >= LEAST_BLOCK || bytes > pages.limit / 16;
}

static struct block **place_of(const void *start)
{
    struct block **place = &pages.blocks;
    while (*place && (*place)->start != start)
        place = &(*place)->next;
    return place;
}

static bool may_be_ours(const void *start)
{
    return start && (uintptr_t)start % SMALLEST_PAGE == 0;
}

size_t pages_size(const void *block)
{
    if (!may_be_ours(block))
        return 0;
    LOCK_PAGES;
    const struct block *found = *place_of(block);
    return found ? found->bytes : 0;
}

/* Of all files, which includes the program's own code. */
static size_t resident_file_bytes(void)
{
    size_t count = 0;
    FILE *figures = fopen("/proc/self/statm", "re");
    if (!figures)
        return SIZE_MAX;
    bool is_read = fscanf(figures, "%*u %*u %zu", &count) == 1;
    fclose(figures);
    return is_read ? count * (size_t)getpagesize() : SIZE_MAX;
}

/* A quarter of the limit is left for what is touched between two looks, and for small blocks. */
static void *trim_files(void *unused)
{
    for (bool has_files = true; has_files;) {
        nanosleep(&(struct timespec){.tv_nsec = TRIM_PERIOD_NS}, NULL);
        bool is_over = resident_file_bytes() > pages.limit / 4 + 16 * (size_t)HUGE_PAGE;
        LOCK_PAGES;
        has_files = false;
        for (const struct block *block = pages.blocks; block; block = block->next) {
            has_files |= block->file >= 0;
            if (block->file >= 0 && is_over)
                madvise(block->start, block->bytes, MADV_DONTNEED);
        }
        pages.is_trimming = has_files;
    }
    return unused;
}

static void start_trimming(void)
{
    HOLD_SIGNALS;
    pthread_t thread;
    if (!pages.is_trimming && pthread_create(&thread, NULL, trim_files, NULL) == 0)
        pages.is_trimming = pthread_detach(thread) == 0;
}

/*
 * The room is claimed now, since a full disk could later only crash. Half of it is left to others.
 *
 * Left to itself, the kernel caches a mapped file in large units and maps each at one touch, so
 * that a search through an array makes gigabytes resident between two trims. Asking for the pages
 * beforehand gives small ones.
 */
static bool claim_room(int file, size_t old_bytes, size_t bytes)
{
    struct statvfs disk;
    if (bytes > old_bytes &&
        (fstatvfs(file, &disk) != 0 || bytes - old_bytes >= disk.f_bavail * disk.f_frsize / 2 ||
         posix_fallocate(file, (off_t)old_bytes, (off_t)(bytes - old_bytes)) != 0))
        return false;
    for (size_t at = old_bytes; at < bytes; at += LEAST_READ_AHEAD)
        posix_fadvise(file, (off_t)at, LEAST_READ_AHEAD, POSIX_FADV_WILLNEED);
    return true;
}

static void *map_file(size_t bytes, int *file)
{
    /* /tmp is often memory itself. */
    const char *folder = getenv("TMPDIR");
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/gpugap-XXXXXX", folder && folder[0] ? folder : "/var/tmp");
    HOLD_SIGNALS;
    if ((*file = mkostemp(path, O_CLOEXEC)) < 0)
        return MAP_FAILED;
    unlink(path);
    void *start = claim_room(*file, 0, bytes)
                      ? mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, *file, 0)
                      : MAP_FAILED;
    if (start != MAP_FAILED)
        return start;
    close(*file);
    *file = -1;
    return MAP_FAILED;
}

static void unmap(const struct block *block)
{
    munmap(block->start, block->bytes);
    if (block->file >= 0)
        close(block->file);
    else
        pages.in_memory -= block->bytes;
}

/* Each part is given back as soon as it is copied, so that the two are never whole at once. */
static void move_content(const struct block *from, const struct block *to)
{
    size_t bytes = from->bytes < to->bytes ? from->bytes : to->bytes;
    for (size_t at = 0; at < bytes; at += HUGE_PAGE) {
        size_t size = bytes - at < HUGE_PAGE ? bytes - at : HUGE_PAGE;
        memcpy((char *)to->start + at, (char *)from->start + at, size);
        madvise((char *)from->start + at, size, MADV_DONTNEED);
        if (to->file >= 0)
            madvise((char *)to->start + at, size, MADV_DONTNEED);
    }
}

static bool remap(struct block *block, size_t bytes)
{
    void *start = mremap(block->start, block->bytes, bytes, MREMAP_MAYMOVE);
    if (start == MAP_FAILED)
        return false;
    pages.in_memory += block->file < 0 ? bytes - block->bytes : 0;
    block->start = start;
    block->bytes = bytes;
    return true;
}

/* Where the disk has no room for it, a block is memory after all. */
static bool resize(struct block *block, size_t bytes)
{
    if (block->file >= 0 && claim_room(block->file, block->bytes, bytes))
        return remap(block, bytes);
    struct block moved = {MAP_FAILED, bytes, -1, block->next};
    if (block->file < 0 && pages.in_memory - block->bytes + bytes > pages.limit / 2 &&
        bytes >= pages.limit / FILES_IN_LIMIT)
        moved.start = map_file(bytes, &moved.file);
    if (moved.file >= 0)
        start_trimming();
    else if (block->start && block->file < 0)
        return remap(block, bytes);
    else
        moved.start = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (moved.start == MAP_FAILED)
        return false;
    pages.in_memory += moved.file < 0 ? bytes : 0;
    if (block->start) {
        move_content(block, &moved);
        unmap(block);
    }
    *block = moved;
    return true;
}

void *pages_resize(void *block, size_t bytes, bool is_dense)
{
    size_t unit = bytes >= HUGE_PAGE ? HUGE_PAGE : (size_t)getpagesize();
    if (bytes > SIZE_MAX / 2)
        return NULL;
    LOCK_PAGES;
    struct block *found = block ? *place_of(block) : malloc(sizeof *found);
    if (found && !block)
        *found = (struct block){.file = -1, .next = pages.blocks};
    if (!found || !resize(found, (bytes + unit - 1) / unit * unit)) {
        if (!block)
            free(found);
        return NULL;
    }
    if (!block)
        pages.blocks = found;
    if (is_dense && found->file < 0 && found->bytes >= HUGE_PAGE)
        madvise(found->start, found->bytes, MADV_HUGEPAGE);
    return found->start;
}

bool pages_release(void *block)
{
    if (!may_be_ours(block))
        return false;
    LOCK_PAGES;
    struct block **place = place_of(block), *found = *place;
    if (!found)
        return false;
    *place = found->next;
    unmap(found);
    free(found);
    return true;
}
