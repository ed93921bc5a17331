/* Makes, locks and sweeps the private temporary directories: see scratch.h. */
#include "os/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/message.h"
#include "os/files.h"

/* A socket's path has 107 bytes, of which LTTng and the directory's own name take up to 64. */
#define MAX_SOCKET_BASE 40
#define PLACES 5

static const char *place(enum scratch_use use, unsigned index)
{
    const char *temporary = getenv("TMPDIR"), *runtime = getenv("XDG_RUNTIME_DIR");
    const char *places[][PLACES] = {
        [SCRATCH_MEMORY] = {"/dev/shm", runtime, "/tmp", "/var/tmp", temporary},
        [SCRATCH_DISK] = {temporary, "/tmp", "/var/tmp", "/dev/shm", runtime},
    };
    const char *path = places[use][index];
    if (!path || path[0] != '/')
        return NULL;
    if (use == SCRATCH_MEMORY && (strlen(path) > MAX_SOCKET_BASE || strpbrk(path, " \t\n:$\"\\")))
        return NULL;
    return path;
}

/* Names the host, because $TMPDIR may be shared with hosts whose locks we cannot see. */
static char *name_prefix(void)
{
    return g_strdup_printf("iprof-c.%08x.", g_str_hash(g_get_host_name()));
}

static int open_dir(const char *path)
{
    return open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

static struct scratch *create_in(const char *base)
{
    g_autofree char *prefix = name_prefix();
    for (;;) {
        g_autofree char *path = g_strdup_printf("%s/%sXXXXXX", base, prefix);
        if (!mkdtemp(path))
            return NULL;
        int lock = open_dir(path);
        if (lock < 0 && errno != ENOENT) {
            files_remove(path);
            return NULL;
        }
        if (lock < 0)
            continue;
        /* Where locks do not work, a sweep gets none either and leaves the directory alone. */
        flock(lock, LOCK_SH);
        if (access(path, F_OK) == 0) {
            struct scratch *scratch = g_new(struct scratch, 1);
            *scratch = (struct scratch){g_steal_pointer(&path), lock};
            return scratch;
        }
        close(lock); /* swept by another run before we had the lock */
    }
}

struct scratch *scratch_new(enum scratch_use use, uint64_t bytes, GError **error)
{
    for (unsigned i = 0; i < PLACES; i++) {
        const char *base = place(use, i);
        struct scratch *scratch = base && files_free_bytes(base) >= bytes ? create_in(base) : NULL;
        if (scratch)
            return scratch;
    }
    g_autofree char *size = g_format_size_full(bytes, G_FORMAT_SIZE_IEC_UNITS);
    set_error(error,
              "none of /dev/shm, /tmp, /var/tmp and $TMPDIR is writable and has %s free. Make room, or set "
              "TMPDIR to a short path on a local disk.",
              size);
    return NULL;
}

void scratch_abandon(struct scratch *scratch)
{
    close(scratch->lock);
    g_free(scratch->path);
    g_free(scratch);
}

void scratch_free(struct scratch *scratch)
{
    if (!scratch)
        return;
    files_remove(scratch->path);
    scratch_abandon(scratch);
}

bool scratch_in_use(const char *path)
{
    int lock = open_dir(path);
    if (lock < 0)
        return false;
    bool in_use = flock(lock, LOCK_EX | LOCK_NB) != 0;
    close(lock);
    return in_use;
}

static void sweep_one(const char *path)
{
    int lock = open_dir(path);
    if (lock < 0)
        return;
    struct stat status;
    if (fstat(lock, &status) == 0 && status.st_uid == geteuid() && flock(lock, LOCK_EX | LOCK_NB) == 0) {
        debug("clearing the remains of an earlier run: %s", path);
        files_remove(path);
    }
    close(lock);
}

void scratch_sweep(void)
{
    g_autofree char *prefix = name_prefix();
    for (unsigned i = 0; i < PLACES; i++) {
        const char *base = place(SCRATCH_DISK, i);
        if (!base)
            continue;
        g_autoptr(GPtrArray) found = files_list(base, prefix);
        for (guint j = 0; j < found->len; j++)
            sweep_one(found->pdata[j]);
    }
}
