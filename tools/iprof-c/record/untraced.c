/* Reads the memory maps of the program's descendants, to find those that use a runtime and are not traced. */
#include "record/untraced.h"

#include <unistd.h>

#include "iprof/clock.h"
#include "os/install_paths.h"
#include "os/proc.h"
#include "record/control.h"
#include "record/gap_list.h"

/* The pause between two looks doubles up to the longest, and is never less than a multiple of a look's own
 * time. */
#define FIRST_PAUSE_NS (25 * NS_PER_MS)
#define LONGEST_PAUSE_NS (400 * NS_PER_MS)
#define PAUSE_PER_LOOK 200

struct untraced_watch {
    char *shared_dir;
    struct iprof_gaps *list; /* NULL if it is gone */
    uint32_t apis;
    GHashTable *settled; /* "PID PROGRAM" of the processes that need no further look */
    uint64_t pause_ns, next_ns;
};

struct untraced_watch *untraced_watch_new(const char *shared_dir)
{
    struct untraced_watch *watch = g_new0(struct untraced_watch, 1);
    struct iprof_control *control = control_open(shared_dir);
    *watch = (struct untraced_watch){
        .shared_dir = g_strdup(shared_dir),
        .list = gap_list_map(shared_dir, false),
        .apis = control ? control->apis : 0,
        .settled = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .pause_ns = FIRST_PAUSE_NS,
        .next_ns = iprof_now_ns() + FIRST_PAUSE_NS,
    };
    control_close(control);
    return watch;
}

void untraced_watch_free(struct untraced_watch *watch)
{
    gap_list_unmap(watch->list);
    g_hash_table_unref(watch->settled);
    g_free(watch->shared_dir);
    g_free(watch);
}

struct libraries {
    bool has_core, has_list, has_runtime;
};

static struct libraries libraries_of(pid_t pid, uint32_t apis)
{
    struct libraries found = {0};
    g_autofree char *maps = proc_read(pid, "maps");
    /* The text is cut short if the process ends meanwhile. The stack lies above the libraries. */
    if (!maps || !strstr(maps, "[stack]"))
        return found;
    char *rest = NULL;
    for (char *line = strtok_r(maps, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        const char *name = strrchr(line, '/');
        if (!name)
            continue;
        found.has_core |= g_str_has_prefix(name + 1, INSTALLED_CORE_LIBRARY);
        found.has_list |= strcmp(name + 1, IPROF_GAPS_FILE) == 0;
        found.has_runtime |= gap_list_is_runtime(name, apis);
    }
    return found;
}

/* For a process that has our libraries but has not mapped the list, perhaps because it is only starting. */
static bool is_cut_off(const struct untraced_watch *watch, pid_t pid)
{
    g_autofree char *root = g_strdup_printf("/proc/%d/root", pid);
    g_autofree char *dir = g_strconcat(root, watch->shared_dir, NULL);
    return access(dir, F_OK) != 0 && access(root, F_OK) == 0 && access(watch->shared_dir, F_OK) == 0;
}

/* Adds the process to `settled` if it is traced, or is now listed. */
static void look_at(struct untraced_watch *watch, pid_t pid, GHashTable *settled)
{
    g_autofree char *link = g_strdup_printf("/proc/%d/exe", pid);
    g_autofree char *program = g_file_read_link(link, NULL);
    if (!program)
        return;
    g_autofree char *key = g_strdup_printf("%d %s", pid, program);
    if (!g_hash_table_contains(watch->settled, key)) {
        struct libraries found = libraries_of(pid, watch->apis);
        if (!found.has_core || !found.has_list) {
            /* The linker maps preloaded libraries before any other. */
            if (!found.has_runtime || (found.has_core && !is_cut_off(watch, pid)))
                return;
            iprof_gaps_add(watch->list, IPROF_GAP_SEEN, program);
        }
    }
    g_hash_table_add(settled, g_steal_pointer(&key));
}

uint64_t untraced_watch_poll(struct untraced_watch *watch, GArray *(*list_roots)(const void *data),
                             const void *data)
{
    uint64_t start_ns = iprof_now_ns();
    if (!watch->list)
        return UINT64_MAX;
    if (start_ns < watch->next_ns)
        return watch->next_ns - start_ns;

    uint64_t start_cpu_ns = iprof_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    GHashTable *settled = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GArray) pids = list_roots(data);
    for (guint i = 0; i < pids->len; i++) {
        pid_t pid = g_array_index(pids, pid_t, i);
        g_autoptr(GArray) children = proc_children(pid);
        look_at(watch, pid, settled);
        g_array_append_vals(pids, children->data, children->len);
    }
    g_hash_table_unref(watch->settled);
    watch->settled = settled;

    watch->pause_ns = MIN(watch->pause_ns * 2, LONGEST_PAUSE_NS);
    uint64_t pause_ns =
        MAX(watch->pause_ns, (iprof_clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_cpu_ns) * PAUSE_PER_LOOK);
    watch->next_ns = iprof_now_ns() + pause_ns;
    return pause_ns;
}
