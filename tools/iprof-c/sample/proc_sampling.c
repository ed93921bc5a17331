/* Finds the program's threads in /proc, and samples those that run Python by the clock. */
#include "sample/proc_sampling.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "os/files.h"
#include "os/proc.h"

#define SEARCH_INTERVAL_NS (25 * NS_PER_MS)

void proc_sampling_init(struct proc_sampling *sampling, pid_t program)
{
    *sampling = (struct proc_sampling){program, .programs = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
}

void proc_sampling_clear(struct proc_sampling *sampling)
{
    g_clear_pointer(&sampling->programs, g_hash_table_unref);
}

/* Adds a process's threads to the table and to `alive`, and its children to `pids`. */
static void search_process(struct proc_sampling *sampling, struct sampled_threads *all, pid_t pid,
                           GArray *pids, GHashTable *alive)
{
    g_autofree char *dir = g_strdup_printf("/proc/%d/task", pid),
                    *link = g_strdup_printf("/proc/%d/exe", pid);
    g_autoptr(GPtrArray) tasks = files_list(dir, "");
    struct sampled_thread *thread = NULL;
    for (guint i = 0; i < tasks->len; i++) {
        thread = sampled_thread_find(all, pid, (pid_t)strtol(strrchr(tasks->pdata[i], '/') + 1, NULL, 10));
        thread->has_run = true;
        g_hash_table_add(alive, thread);
    }
    if (!thread) {
        g_hash_table_remove(sampling->programs, GINT_TO_POINTER(pid));
        return;
    }
    char *program = g_file_read_link(link, NULL);
    if (g_strcmp0(program, g_hash_table_lookup(sampling->programs, GINT_TO_POINTER(pid))) != 0)
        sampled_process_reset(all, thread->process);
    g_hash_table_insert(sampling->programs, GINT_TO_POINTER(pid), program);

    g_autoptr(GArray) children = proc_children(pid);
    for (guint i = 0; i < children->len; i++)
        if (!g_hash_table_contains(all->processes, GINT_TO_POINTER(g_array_index(children, pid_t, i))))
            g_array_append_val(pids, g_array_index(children, pid_t, i));
}

/* From every known process, so that orphans are still followed. */
static void search(struct proc_sampling *sampling, struct sampled_threads *all)
{
    g_autoptr(GArray) pids = g_array_new(false, false, sizeof(pid_t));
    g_autoptr(GList) known = g_hash_table_get_keys(all->processes);
    for (const GList *it = known; it; it = it->next)
        g_array_append_val(pids, (pid_t){GPOINTER_TO_INT(it->data)});
    if (sampling->program)
        g_array_append_val(pids, sampling->program);
    sampling->program = 0;

    g_autoptr(GHashTable) alive = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < pids->len; i++)
        search_process(sampling, all, g_array_index(pids, pid_t, i), pids, alive);
    g_autoptr(GList) threads = g_hash_table_get_values(all->threads);
    for (const GList *it = threads; it; it = it->next)
        if (!g_hash_table_contains(alive, it->data))
            sampled_thread_remove(all, ((const struct sampled_thread *)it->data)->tid);
}

/* `schedstat` counts in nanoseconds, but some kernels lack it. */
static uint64_t read_cpu_ns(const struct sampled_thread *thread, const struct proc_status *status)
{
    g_autofree char *name = g_strdup_printf("task/%d/schedstat", thread->tid);
    g_autofree char *text = proc_read(thread->process->pid, name);
    uint64_t cpu_ns = text ? g_ascii_strtoull(text, NULL, 10) : 0;
    return cpu_ns ? cpu_ns
                  : (status->user_ticks + status->system_ticks) * (NS_PER_S / (uint64_t)sysconf(_SC_CLK_TCK));
}

/* CPU time is charged to the next stack that is seen running, so none goes to a function that sleeps. */
static void sample_thread(struct sampled_threads *all, struct sampled_thread *thread, uint64_t now_ns,
                          uint32_t periods)
{
    struct proc_status status;
    if (!proc_thread_status(thread->process->pid, thread->tid, &status))
        return;
    uint64_t cpu_ns = read_cpu_ns(thread, &status);
    /* What it had used before it was found is no stack's. */
    uint64_t used_ns = thread->cpu_ns && cpu_ns > thread->cpu_ns ? cpu_ns - thread->cpu_ns : 0;
    thread->cpu_ns = MAX(cpu_ns, 1);
    thread->unsampled_ns += used_ns;
    if (status.state != 'R') {
        thread->blocked_total = NULL;
        sampled_thread_waited(all, thread, now_ns, used_ns ? 1 : periods);
    } else if (thread->unsampled_ns) {
        sampled_thread_ran(all, thread, &(struct thread_state){0}, now_ns, thread->unsampled_ns, false);
        thread->unsampled_ns = 0;
    }
}

void proc_sampling_tick(struct proc_sampling *sampling, struct sampled_threads *all, uint64_t now_ns,
                        uint32_t periods)
{
    if (now_ns >= sampling->next_search_ns) {
        search(sampling, all);
        sampling->next_search_ns = now_ns + SEARCH_INTERVAL_NS * (1 + g_hash_table_size(all->threads) / 8);
    }
    EACH_SAMPLED_THREAD (thread, all)
        if (sampled_thread_has_python(all, thread, now_ns))
            sample_thread(all, thread, now_ns, periods);
}
