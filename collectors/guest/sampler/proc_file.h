/* A small file of the kernel's that is kept open, and read again and again. */
#ifndef GPUGAP_SAMPLER_PROC_FILE_H
#define GPUGAP_SAMPLER_PROC_FILE_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

/*
 * Gives the calling thread a table of descriptors of its own, where the kernel can (Linux 5.9). The
 * program then cannot see ours, close them, or run out of its own because of them.
 */
void proc_files_make_private(void);

/* All zeros is closed. */
struct proc_file {
    bool is_open;
    int descriptor;
    dev_t device;
    ino_t inode;
};

__attribute__((format(printf, 2, 3))) bool proc_file_open(struct proc_file *file,
                                                          const char *format, ...);
void proc_file_close(struct proc_file *file);

/* Reads it from the start, as a string, which is empty if that fails. */
bool proc_file_read(const struct proc_file *file, char *text, size_t size);

/* Returns `text`, which is empty if the file cannot be read. */
const char *proc_file_read_once(const char *path, char *text, size_t size);

#endif
