/* Small operations on files and directory trees. */
#include "os/files.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

GPtrArray *files_list(const char *dir, const char *prefix)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) entries = g_dir_open(dir, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));)
        if (g_str_has_prefix(name, prefix))
            g_ptr_array_add(paths, g_build_filename(dir, name, NULL));
    return paths;
}

char *files_read(const char *path)
{
    /* Not GLib's reader, which trusts the size that sysfs and procfs claim. */
    FILE *file = fopen(path, "re");
    if (!file)
        return NULL;
    GString *text = g_string_new(NULL);
    char piece[4096];
    for (size_t bytes; (bytes = fread(piece, 1, sizeof piece, file)) > 0;)
        g_string_append_len(text, piece, (gssize)bytes);
    bool failed = ferror(file);
    fclose(file);
    char *contents = g_string_free(text, failed);
    return contents ? g_strstrip(contents) : NULL;
}

bool files_write(const char *path, const char *text)
{
    FILE *file = fopen(path, "we");
    if (!file)
        return false;
    bool written = fputs(text, file) >= 0;
    return fclose(file) == 0 && written;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *position)
{
    (void)status, (void)type, (void)position;
    remove(path);
    return 0;
}

void files_remove(const char *path)
{
    int cause = errno;
    nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    errno = cause;
}

static bool copy_file(const char *from, const char *to)
{
    static char piece[1 << 20];
    FILE *source = fopen(from, "re");
    if (!source)
        return false;
    FILE *target = fopen(to, "wxe");
    bool copied = target != NULL;
    for (size_t bytes; copied && (bytes = fread(piece, 1, sizeof piece, source)) > 0;)
        copied = fwrite(piece, 1, bytes, target) == bytes;
    copied &= !ferror(source);
    /* A network file system may report a full disk only now. */
    if (target && fclose(target) != 0)
        copied = false;
    int cause = errno;
    fclose(source);
    errno = cause;
    return copied;
}

static bool copy_tree(const char *from, const char *to)
{
    if (!g_file_test(from, G_FILE_TEST_IS_DIR))
        return copy_file(from, to);
    if (mkdir(to, 0777) != 0)
        return false;
    g_autoptr(GPtrArray) entries = files_list(from, "");
    for (guint i = 0; i < entries->len; i++) {
        g_autofree char *target = g_build_filename(to, strrchr(entries->pdata[i], '/'), NULL);
        if (!copy_tree(entries->pdata[i], target))
            return false;
    }
    return true;
}

bool files_move(const char *from, const char *to)
{
    if (rename(from, to) == 0)
        return true;
    if (errno != EXDEV)
        return false;
    /* Readers of a run skip hidden names. */
    g_autofree char *dir = g_path_get_dirname(to);
    g_autofree char *name = g_path_get_basename(to);
    g_autofree char *unfinished = g_strdup_printf("%s/.%s.unfinished", dir, name);
    files_remove(unfinished);
    bool moved = copy_tree(from, unfinished) && rename(unfinished, to) == 0;
    files_remove(moved ? from : unfinished);
    return moved;
}

uint64_t files_bytes(const char *dir, const char *prefix)
{
    g_autoptr(GPtrArray) entries = files_list(dir, prefix);
    uint64_t bytes = 0;
    for (guint i = 0; i < entries->len; i++) {
        struct stat status;
        if (stat(entries->pdata[i], &status) == 0 && S_ISREG(status.st_mode))
            bytes += (uint64_t)status.st_size;
    }
    return bytes;
}

uint64_t files_free_bytes(const char *path)
{
    struct statvfs status;
    if (statvfs(path, &status) != 0 || status.f_flag & ST_RDONLY)
        return 0;
    if (status.f_blocks == 0) /* a tmpfs without a limit */
        return UINT64_MAX;
    return (uint64_t)(geteuid() == 0 ? status.f_bfree : status.f_bavail) * status.f_frsize;
}

bool files_disk_is_full(const char *path)
{
    /* Writes may fail while a few blocks are left. */
    return access(path, W_OK) == 0 && files_free_bytes(path) < 16 << 10;
}
