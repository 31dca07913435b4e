#include "proc_file.h"

#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/*
 * Every call here goes straight to the kernel. A preloaded library that follows descriptors would
 * take the numbers in a private table for the program's.
 */
static _Thread_local bool is_private;

void proc_files_make_private(void)
{
    enum { CLOSE_RANGE = 436, UNSHARE = 2 }; /* on every architecture; older headers lack them */
    is_private = syscall(CLOSE_RANGE, 0, UINT_MAX, UNSHARE) == 0;
}

/* In a shared table, the program may have closed our descriptor and been given its number. */
static bool is_ours(const struct proc_file *file)
{
    struct stat status;
    return file->is_open &&
           (is_private || (syscall(SYS_fstat, file->descriptor, &status) == 0 &&
                           status.st_dev == file->device && status.st_ino == file->inode));
}

bool proc_file_open(struct proc_file *file, const char *format, ...)
{
    char path[PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(path, sizeof path, format, arguments);
    va_end(arguments);
    struct stat status = {0};
    int descriptor = (int)syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    if (descriptor >= 0)
        syscall(SYS_fstat, descriptor, &status);
    *file = (struct proc_file){descriptor >= 0, descriptor, status.st_dev, status.st_ino};
    return file->is_open;
}

void proc_file_close(struct proc_file *file)
{
    if (is_ours(file))
        syscall(SYS_close, file->descriptor);
    file->is_open = false;
}

bool proc_file_read(const struct proc_file *file, char *text, size_t size)
{
    ssize_t length = is_ours(file) ? syscall(SYS_pread64, file->descriptor, text, size - 1, 0) : 0;
    text[length > 0 ? length : 0] = '\0';
    return length > 0;
}

const char *proc_file_read_once(const char *path, char *text, size_t size)
{
    struct proc_file file;
    proc_file_open(&file, "%s", path);
    proc_file_read(&file, text, size);
    proc_file_close(&file);
    return text;
}
