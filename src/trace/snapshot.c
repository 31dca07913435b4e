#include "snapshot.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <sqlite3.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "src/base/files.h"
#include "src/base/text.h"

/* In the order of copying: a side file that is copied later covers all that was written before. */
enum { MAIN, LOG, JOURNAL, PART_COUNT };
static const char *const endings[PART_COUNT] = {"", "-wal", "-journal"};

static char *uri_for(const char *path, const char *parameters)
{
    struct text uri = {0};
    text_add(&uri, "file:");
    for (const char *at = path; *at; at++)
        text_format(&uri, isalnum((unsigned char)*at) ? "%c" : "%%%02X", (unsigned char)*at);
    text_format(&uri, "?%s", parameters);
    return text_take(&uri);
}

static void close_descriptor(const int *descriptor)
{
    if (*descriptor >= 0)
        close(*descriptor);
}

static int open_part(const char *path, size_t part, int flags)
{
    OWNED char *name = format_string("%s%s", path, endings[part]);
    return open(name, flags | O_CLOEXEC | O_NONBLOCK, 0600);
}

static struct error *read_stamp(const char *path, struct database_stamp *stamp)
{
    struct stat status = {0};
    stat(path, &status);
    *stamp = (struct database_stamp){status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
    for (size_t part = 0; part < PART_COUNT; part++) {
        CLEANUP(close_descriptor) int file = open_part(path, part, O_RDONLY);
        if (file < 0 ? part == MAIN || (errno != ENOENT && errno != ENAMETOOLONG)
                     : read(file, stamp->heads[part], sizeof stamp->heads[part]) < 0)
            return error_create("cannot read %s%s: %s; check your rights to it", base_name(path),
                                endings[part], strerror(errno));
    }
    return NULL;
}

/* Like SQLite, it takes a journal that starts with a zero for none: the file is still untouched. */
static bool has_part(const struct snapshot *snapshot, size_t part)
{
    return snapshot->stamp.heads[part][0] != 0;
}

static bool is_unchanged(const struct snapshot *snapshot)
{
    struct database_stamp now;
    error_destroy(read_stamp(snapshot->path, &now));
    return memcmp(&now, &snapshot->stamp, sizeof now) == 0;
}

static struct error *still_written(void)
{
    return error_create(
        "the database changed while it was read; wait until its writer has finished");
}

static struct error *copy_part(const char *path, size_t part, const char *copy)
{
    CLEANUP(close_descriptor) int from = open_part(path, part, O_RDONLY);
    if (from < 0)
        return NULL;
    CLEANUP(close_descriptor) int to = open_part(copy, part, O_WRONLY | O_CREAT | O_EXCL);
    ssize_t count = to < 0 ? -1 : 1;
    while (count > 0)
        count = sendfile(to, from, NULL, 1 << 30);
    return count == 0 ? NULL
                      : error_create("its log or journal must be applied to a copy, and writing %s "
                                     "failed: %s; set TMPDIR, or %s",
                                     copy, strerror(errno), write_remedy(errno));
}

/* Such a journal ends with another file's path, and SQLite deletes that file after rolling back. */
static bool names_super_journal(const char *copy)
{
    static const char magic[] = "\xd9\xd5\x05\xf9\x20\xa1\x63\xd7";
    char tail[sizeof magic] = "";
    CLEANUP(close_descriptor) int journal = open_part(copy, JOURNAL, O_RDONLY);
    return journal >= 0 && lseek(journal, -(off_t)strlen(magic), SEEK_END) >= 0 &&
           read(journal, tail, strlen(magic)) > 0 && strcmp(tail, magic) == 0;
}

/* The first read rolls a journal back, and leaving WAL mode moves the log into the file. */
static struct error *recover(const char *copy)
{
    if (names_super_journal(copy))
        return error_create("its journal is of a transaction over several databases; let the "
                            "writer finish, or export it again");
    sqlite3 *handle;
    int code = sqlite3_open_v2(copy, &handle, SQLITE_OPEN_READWRITE, "unix-none");
    if (code == SQLITE_OK)
        code = sqlite3_exec(handle,
                            "PRAGMA locking_mode = EXCLUSIVE; PRAGMA synchronous = OFF; "
                            "PRAGMA journal_mode = DELETE",
                            NULL, NULL, NULL);
    sqlite3_close(handle);
    return code == SQLITE_OK ? NULL
                             : error_create("cannot apply its log or journal to a copy: %s; check "
                                            "the room in TMPDIR, or export it again",
                                            sqlite3_errstr(code));
}

/* Leaves `uri` NULL if a writer got in between. */
static struct error *take_copy(struct snapshot *snapshot)
{
    TRY(scratch_folder_create(&snapshot->scratch));
    OWNED char *copy = format_string("%s/copy", snapshot->scratch);
    for (size_t part = 0; part < PART_COUNT; part++)
        TRY(copy_part(snapshot->path, part, copy));
    if (!is_unchanged(snapshot)) {
        scratch_folder_destroy(&snapshot->scratch);
        return NULL;
    }
    snapshot->uri = uri_for(copy, "immutable=1");
    return recover(copy);
}

/*
 * "immutable" takes no locks and makes no side files. "readonly_shm" joins the log's index without
 * writing to it. Any other case needs SQLite to write, and so a copy.
 */
static struct error *try_taking(struct snapshot *snapshot)
{
    TRY(read_stamp(snapshot->path, &snapshot->stamp));
    OWNED char *log = format_string("%s-wal", snapshot->path);
    OWNED char *index = format_string("%s-shm", snapshot->path);
    snapshot->is_shared = is_regular_file(log) && access(index, R_OK) == 0;
    if (!snapshot->is_shared && (has_part(snapshot, LOG) || has_part(snapshot, JOURNAL)))
        return take_copy(snapshot);
    snapshot->uri = uri_for(snapshot->path, snapshot->is_shared ? "readonly_shm=1" : "immutable=1");
    return NULL;
}

struct error *snapshot_take(const char *path, struct snapshot *snapshot)
{
    enum { MOST_TRIES = 5 };
    *snapshot = (struct snapshot){.path = realpath(path, NULL)};
    if (!snapshot->path)
        return error_create("cannot open it: %s; check the path", strerror(errno));
    for (int tries = 0; tries < MOST_TRIES && !snapshot->uri; tries++)
        TRY(try_taking(snapshot));
    return snapshot->uri ? NULL : still_written();
}

void snapshot_deinit(struct snapshot *snapshot)
{
    scratch_folder_destroy(&snapshot->scratch);
    release(snapshot->path);
    release(snapshot->uri);
    *snapshot = (struct snapshot){0};
}

struct error *snapshot_verify(const struct snapshot *snapshot)
{
    if (snapshot->is_shared || snapshot->scratch)
        return NULL;
    return is_unchanged(snapshot) ? NULL : still_written();
}
