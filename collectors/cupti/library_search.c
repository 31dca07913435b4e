#include "library_search.h"

#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { OLDEST_MAJOR = 12, MOST_FOLDERS = 6 };

struct search {
    int newest_major;
    bool (*take)(const char *path);
};

/* Folders below another, in the order to try them. Each list ends in NULL. */
static const char *const beside_libraries[] = {
    "/",                             /* conda, Linux packages and CUDA 13's wheels */
    "/../extras/CUPTI/lib64/",       /* from a toolkit's lib64 */
    "/../../../extras/CUPTI/lib64/", /* from its targets/ARCH/lib, which lib64 may be a link to */
    "/../../cuda_cupti/lib/",        /* CUDA 12's wheels */
    NULL};
static const char *const in_packages[] = {"/nvidia/cu13/lib/", "/nvidia/cuda_cupti/lib/", NULL};
static const char *const in_toolkit[] = {"/extras/CUPTI/lib64/", "/lib64/", "/lib/", NULL};
static const char *const on_loader_path[] = {"", NULL};

static bool try_folder(const struct search *search, const char *folder, const char *const *below)
{
    for (int major = search->newest_major; major >= OLDEST_MAJOR; major--)
        for (size_t i = 0; below[i]; i++) {
            char path[PATH_MAX];
            int length = snprintf(path, sizeof path, "%s%slibcupti.so.%d", folder, below[i], major);
            if (length < (int)sizeof path && search->take(path))
                return true;
        }
    return false;
}

struct folders {
    size_t count;
    char paths[MOST_FOLDERS][PATH_MAX];
};

static void add_folder(struct folders *folders, const char *path, const char *end)
{
    if (folders->count == MOST_FOLDERS)
        return;
    char *added = folders->paths[folders->count];
    snprintf(added, PATH_MAX, "%.*s", (int)(end - path), path);
    for (size_t i = 0; i < folders->count; i++)
        if (strcmp(folders->paths[i], added) == 0)
            return;
    folders->count++;
}

static bool try_folders(const struct search *search, const struct folders *folders,
                        const char *const *below)
{
    for (size_t i = 0; i < folders->count; i++)
        if (try_folder(search, folders->paths[i], below))
            return true;
    return false;
}

struct program_folders {
    struct folders libraries, packages;
};

static int note_folders(struct dl_phdr_info *module, size_t size, void *data)
{
    /* nvcc links the runtime statically by default, so other libraries may be the only sign. */
    static const char *const toolkit_libraries[] = {
        "/libcudart.so",   "/libcublas.so", "/libcufft.so", "/libcusparse.so",
        "/libcusolver.so", "/libcurand.so", "/libnvrtc.so"};
    (void)size;
    struct program_folders *folders = data;
    const char *name = module->dlpi_name, *found;
    for (size_t i = 0; i < sizeof toolkit_libraries / sizeof toolkit_libraries[0]; i++)
        if ((found = strstr(name, toolkit_libraries[i])))
            add_folder(&folders->libraries, name, found);
    if ((found = strstr(name, "-packages/")))
        add_folder(&folders->packages, name, found + strlen("-packages"));
    return 0;
}

static bool try_program(const struct search *search)
{
    static struct program_folders folders;
    dl_iterate_phdr(note_folders, &folders);
    return try_folders(search, &folders.libraries, beside_libraries) ||
           try_folders(search, &folders.packages, in_packages);
}

static bool try_toolkit_of_nvcc(const struct search *search)
{
    for (const char *entry = getenv("PATH"); entry && *entry; entry += *entry == ':') {
        int length = (int)strcspn(entry, ":");
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%.*s/nvcc", length, entry);
        if (access(path, X_OK) == 0) {
            snprintf(path, sizeof path, "%.*s/..", length, entry);
            return try_folder(search, path, in_toolkit);
        }
        entry += length;
    }
    return false;
}

/* The toolkit that the environment has chosen is most likely the one that built the program. */
static bool try_environment(const struct search *search)
{
    static const char *const variables[] = {"CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"};
    for (size_t i = 0; i < sizeof variables / sizeof variables[0]; i++) {
        const char *root = getenv(variables[i]);
        if (root && root[0] && try_folder(search, root, in_toolkit))
            return true;
    }
    return try_toolkit_of_nvcc(search);
}

static bool try_system(const struct search *search)
{
    return try_folder(search, "", on_loader_path) ||
           try_folder(search, "/usr/local/cuda", in_toolkit) ||
           try_folder(search, "/opt/cuda", in_toolkit);
}

bool library_search(int newest_major, bool (*take)(const char *path))
{
    struct search search = {newest_major, take};
    return try_program(&search) || try_environment(&search) || try_system(&search);
}
