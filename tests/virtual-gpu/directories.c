/* Listing the emulated part of /sys. A listing borrows a real DIR, so that dirfd and the like are safe. */
#undef _FILE_OFFSET_BITS /* both the plain and the 64-bit names are defined here */

#include "interpose.h"
#include "sysfs.h"

#include <dirent.h>
#include <errno.h>
#include <glob.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_LISTINGS = 32
};

static struct listing {
    DIR *_Atomic handle;
    char *names, *next;
    struct dirent entry;
} listings[MAX_LISTINGS];

static struct listing *listing_of(const DIR *handle)
{
    for (unsigned i = 0; i < MAX_LISTINGS; i++)
        if (listings[i].handle == handle)
            return &listings[i];
    return NULL;
}

EXPORT DIR *opendir(const char *path)
{
    if (!sysfs_covers(path))
        return NEXT(opendir)(path);
    char *names = sysfs_list(path);
    DIR *handle = names ? NEXT(opendir)("/") : NULL;
    for (unsigned i = 0; handle && i < MAX_LISTINGS; i++) {
        DIR *none = NULL;
        if (atomic_compare_exchange_strong(&listings[i].handle, &none, handle)) {
            listings[i].names = listings[i].next = names;
            return handle;
        }
    }
    free(names);
    if (handle) {
        closedir(handle);
        errno = EMFILE;
    }
    return NULL;
}

EXPORT struct dirent *readdir(DIR *handle)
{
    struct listing *listing = listing_of(handle);
    if (!listing)
        return NEXT(readdir)(handle);
    if (!*listing->next)
        return NULL;
    listing->entry = (struct dirent){.d_ino = 1, .d_reclen = sizeof(struct dirent), .d_type = DT_UNKNOWN};
    snprintf(listing->entry.d_name, sizeof listing->entry.d_name, "%s", strsep(&listing->next, "\n"));
    return &listing->entry;
}

EXPORT struct dirent64 *readdir64(DIR *handle)
{
    return listing_of(handle) ? (struct dirent64 *)readdir(handle) : NEXT(readdir64)(handle);
}

EXPORT int closedir(DIR *handle)
{
    struct listing *listing = listing_of(handle);
    if (listing) {
        free(listing->names);
        listing->handle = NULL;
    }
    return NEXT(closedir)(handle);
}

static int describe(const char *path, struct stat *status)
{
    char *names = sysfs_list(path);
    *status = (struct stat){.st_mode = names ? S_IFDIR | 0555 : S_IFREG | 0444, .st_nlink = 1};
    free(names);
    return access(path, F_OK);
}

EXPORT int stat(const char *path, struct stat *status)
{
    return sysfs_covers(path) ? describe(path, status) : NEXT(stat)(path, status);
}

EXPORT int lstat(const char *path, struct stat *status)
{
    return sysfs_covers(path) ? describe(path, status) : NEXT(lstat)(path, status);
}

EXPORT int stat64(const char *path, struct stat64 *status)
{
    return stat(path, (struct stat *)status);
}

EXPORT int lstat64(const char *path, struct stat64 *status)
{
    return lstat(path, (struct stat *)status);
}

static void *glob_opendir(const char *path)
{
    return opendir(path);
}

static struct dirent *glob_readdir(void *handle)
{
    return readdir(handle);
}

static void glob_closedir(void *handle)
{
    closedir(handle);
}

/* glob calls libc's own opendir unless it is handed another. */
EXPORT int glob(const char *pattern, int flags, int (*on_error)(const char *, int), glob_t *found)
{
    if (sysfs_covers(pattern)) {
        flags |= GLOB_ALTDIRFUNC;
        found->gl_opendir = glob_opendir;
        found->gl_readdir = glob_readdir;
        found->gl_closedir = glob_closedir;
        found->gl_stat = found->gl_lstat = describe;
    }
    return NEXT(glob)(pattern, flags, on_error, found);
}

EXPORT int glob64(const char *pattern, int flags, int (*on_error)(const char *, int), glob64_t *found)
{
    return glob(pattern, flags, on_error, (glob_t *)found);
}
