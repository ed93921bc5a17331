/* Finds the file that a command names, and says why it cannot be run or traced. */
#include "record/program.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "cli/message.h"

static int why_not_executable(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return errno;
    if (S_ISDIR(status.st_mode))
        return EISDIR;
    return access(path, X_OK) == 0 ? 0 : errno;
}

char *program_find(const char *name)
{
    if (strchr(name, '/')) {
        errno = why_not_executable(name);
        return errno ? NULL : g_strdup(name);
    }
    g_auto(GStrv) dirs = g_strsplit(g_getenv("PATH") ? g_getenv("PATH") : "/bin:/usr/bin", ":", 0);
    int cause = ENOENT;
    for (char **dir = dirs; *dir && *name; dir++) {
        g_autofree char *path = g_strconcat(**dir ? *dir : ".", "/", name, NULL);
        int obstacle = why_not_executable(path);
        if (!obstacle)
            return g_steal_pointer(&path);
        if (obstacle == EACCES && access(path, F_OK) == 0)
            cause = EACCES;
    }
    errno = cause;
    return NULL;
}

int program_complain(const char *name, int cause)
{
    if (cause != ENOENT && cause != ENOTDIR) {
        say("cannot run \"%s\": %s.%s", name, g_strerror(cause),
            cause == EACCES ? " Is it executable (chmod +x)?" : "");
        return EXIT_NOT_EXECUTABLE;
    }
    if (why_not_executable(name) != 0)
        say("\"%s\": command not found.", name);
    else if (strchr(name, '/'))
        say("cannot run \"%s\": its interpreter was not found.", name);
    else
        say("\"%s\": command not found. For the one in this directory, write ./%s.", name, name);
    return EXIT_NOT_FOUND;
}

static const char *elf_obstacle(int file)
{
    ElfW(Ehdr) header;
    if (pread(file, &header, sizeof header, 0) != sizeof header ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return NULL;
    if (header.e_ident[EI_CLASS] != ELFCLASS64)
        return "is a 32-bit program";
    for (unsigned i = 0; i < header.e_phnum; i++) {
        ElfW(Phdr) segment;
        if (pread(file, &segment, sizeof segment, (off_t)(header.e_phoff + i * sizeof segment)) !=
                sizeof segment ||
            segment.p_type == PT_INTERP)
            return NULL;
    }
    return "is statically linked";
}

static const char *privilege_obstacle(const char *path)
{
    struct stat status;
    struct statvfs mount;
    if (stat(path, &status) != 0 || (statvfs(path, &mount) == 0 && mount.f_flag & ST_NOSUID))
        return NULL;
    if (status.st_mode & S_ISUID && status.st_uid != getuid())
        return "is setuid";
    if (status.st_mode & S_ISGID && status.st_gid != getgid())
        return "is setgid";
    if (getuid() != 0 && getxattr(path, "security.capability", NULL, 0) > 0)
        return "has file capabilities";
    return NULL;
}

const char *program_obstacle(const char *path)
{
    const char *obstacle = privilege_obstacle(path);
    /* The dynamic linker has no interpreter either, and does preload when it is run as a program. */
    if (obstacle || g_str_has_prefix(strrchr(path, '/'), "/ld-linux"))
        return obstacle;
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return NULL;
    obstacle = elf_obstacle(file);
    close(file);
    return obstacle;
}
