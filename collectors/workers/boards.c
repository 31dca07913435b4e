#include "boards.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "collectors/guest/common.h"
#include "collectors/guest/sampler/peek.h"

/* The first is more ranks than a host has. Of more spools than the second, the rest is left out. */
enum { MOST_BOARDS = 256, MOST_SPOOLS = 1 << 14 };

static struct {
    size_t count;
    struct traced {
        uint32_t pid;
        struct spool_board place;
        struct board copy;
    } all[MOST_BOARDS];
    size_t spool_count;
    uint64_t spools[2 * MOST_SPOOLS]; /* a set of the hashes of their names */
} boards;

static uint64_t *slot_of(uint64_t hash)
{
    size_t at = (hash >> 32) % (2 * MOST_SPOOLS);
    while (boards.spools[at] && boards.spools[at] != hash)
        at = (at + 1) % (2 * MOST_SPOOLS);
    return &boards.spools[at];
}

static bool read_board(struct traced *traced)
{
    peek_turn_to(traced->pid);
    return peek(traced->place.address, &traced->copy, sizeof traced->copy) &&
           traced->copy.token == traced->place.token;
}

/* Returns false if the spool has no first record yet. */
static bool read_start(DIR *folder, const char *name, struct traced *traced)
{
    struct {
        struct spool_header header;
        struct spool_board board;
    } start;
    int descriptor = openat(dirfd(folder), name, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    bool is_whole = read(descriptor, &start, sizeof start) == sizeof start;
    close(descriptor);
    if (is_whole && start.board.head.type == SPOOL_BOARD)
        *traced = (struct traced){start.header.pid, start.board};
    return is_whole;
}

static bool is_first_piece(const char *name)
{
    const char *last_part = strrchr(name, '-');
    return last_part && strstr(last_part, SPOOL_SUFFIX) && !strchr(last_part, '+');
}

bool boards_find(const char *spools, bool may_read)
{
    bool has_leave = true;
    DIR *folder = opendir(spools);
    for (struct dirent *entry; folder && boards.count < MOST_BOARDS &&
                               boards.spool_count < MOST_SPOOLS && (entry = readdir(folder));) {
        uint64_t hash = hash_bytes(entry->d_name, strlen(entry->d_name));
        struct traced traced = {0};
        if (*slot_of(hash) || !is_first_piece(entry->d_name) ||
            !read_start(folder, entry->d_name, &traced))
            continue;
        *slot_of(hash) = hash;
        boards.spool_count++;
        errno = 0;
        if (may_read && read_board(&traced)) {
            traced.copy.waited = 0;
            boards.all[boards.count++] = traced;
        } else if (traced.pid && (!may_read || errno == EPERM || errno == ENOSYS)) {
            has_leave = false;
        }
    }
    if (folder)
        closedir(folder);
    return has_leave;
}

size_t boards_count(void)
{
    return boards.count;
}

uint64_t boards_read(void)
{
    uint64_t most = 0;
    for (size_t i = boards.count; i-- > 0;) {
        struct traced *traced = &boards.all[i];
        uint64_t before = traced->copy.waited;
        if (!read_board(traced))
            *traced = boards.all[--boards.count];
        else if (traced->copy.waited - before > most)
            most = traced->copy.waited - before;
    }
    return most;
}

const struct board *board_of(uint32_t pid)
{
    for (size_t i = 0; i < boards.count; i++)
        if (boards.all[i].pid == pid)
            return &boards.all[i].copy;
    return NULL;
}

void boards_forget(void)
{
    if (boards.spool_count)
        memset(&boards, 0, sizeof boards);
}
