/* Follows forks, execs, mappings and context switches, so that each sample finds its thread and its code. */
#include "sample/perf_sampling.h"

/* A thread's Python frames are read when its sample is. If it has run on for more samples than this by then,
 * they say too little of where it was. */
#define MAX_SAMPLES_BEHIND 4

static void inherit_code(struct sampled_threads *all, struct sampled_process *child, pid_t parent_pid)
{
    const struct sampled_process *parent = g_hash_table_lookup(all->processes, GINT_TO_POINTER(parent_pid));
    if (!parent || parent == child)
        return;
    sampled_process_reset(all, child);
    g_array_append_vals(child->map, parent->map->data, parent->map->len);
}

/* What was lost may have been mappings, or a thread's return to its CPU. */
static void recover(struct sampled_threads *all)
{
    g_autoptr(GHashTable) done = g_hash_table_new(NULL, NULL);
    EACH_SAMPLED_THREAD (thread, all) {
        thread->blocked_total = NULL;
        if (g_hash_table_add(done, thread->process))
            code_map_read(thread->process->map, all->files, thread->tid);
    }
}

static void take_sample(struct sampled_threads *all, struct sampled_thread *thread,
                        const struct perf_record *record)
{
    if (!thread->process->map->len) /* its fork was lost */
        code_map_read(thread->process->map, all->files, thread->tid);
    thread->unread_samples -= thread->unread_samples > 0;
    sampled_thread_ran(all, thread, &record->thread, record->time_ns, all->period_ns,
                       thread->unread_samples > MAX_SAMPLES_BEHIND);
}

/* A sampler that was kept from its CPU has missed ticks, but a blocked thread's stack held to the end. */
static void finish_wait(struct sampled_threads *all, struct sampled_thread *thread, uint64_t end_ns)
{
    if (!thread->blocked_total || end_ns < thread->ticked_ns + all->period_ns)
        return;
    uint64_t periods = (end_ns - thread->ticked_ns) / all->period_ns;
    sampled_thread_waited(all, thread, thread->ticked_ns + periods * all->period_ns, (uint32_t)periods);
}

static void take_record(struct sampled_threads *all, const struct perf_record *record)
{
    if (record->type == PERF_LOST) {
        all->summary->lost += record->lost;
        recover(all);
        return;
    }
    if (record->type == PERF_EXIT) {
        sampled_thread_remove(all, record->tid);
        return;
    }
    if (record->tid <= 0) /* of a thread that is ending, and has given up its id */
        return;
    struct sampled_thread *thread = sampled_thread_find(all, record->pid, record->tid);
    switch (record->type) {
    case PERF_SAMPLE:
        take_sample(all, thread, record);
        break;
    case PERF_MAPPING:
        code_map_add(thread->process->map, all->files, record->mapping.start,
                     record->mapping.start + record->mapping.bytes, record->mapping.file_offset,
                     record->mapping.path);
        thread->process->python_search.due_ns = 0;
        break;
    case PERF_FORK:
        inherit_code(all, thread->process, record->parent);
        break;
    case PERF_EXEC:
        sampled_process_reset(all, thread->process);
        break;
    default:
        finish_wait(all, thread, record->time_ns);
        thread->is_blocked = record->type == PERF_BLOCKED;
        thread->blocked_ns = record->time_ns;
        thread->blocked_total = NULL;
        thread->has_run = true;
    }
}

void perf_sampling_drain(struct sampled_threads *all, struct perf_rings *rings)
{
    const GArray *records = perf_rings_read(rings);
    const struct perf_record *first = (const void *)records->data;
    /* A thread that began since the last drain may have run on as far as any other. */
    for (guint i = 0; i < records->len; i++)
        if (first[i].type == PERF_SAMPLE && first[i].tid > 0)
            sampled_thread_find(all, first[i].pid, first[i].tid)->unread_samples++;
    for (guint i = 0; i < records->len; i++)
        take_record(all, &first[i]);
    perf_rings_release(rings);
}

void perf_sampling_tick(struct sampled_threads *all, uint64_t now_ns, uint32_t periods)
{
    /* The pools of OpenMP and of the runtimes are blocked most of the time, and would cost much and tell
     * nothing. */
    EACH_SAMPLED_THREAD (thread, all) {
        if (!thread->is_blocked || thread->blocked_ns > now_ns ||
            !(thread->tid == thread->process->pid ||
              (all->has_python && sampled_thread_has_python(all, thread, now_ns))))
            continue;
        uint64_t whole_periods = (now_ns - thread->blocked_ns) / all->period_ns;
        sampled_thread_waited(all, thread, now_ns, (uint32_t)MIN(periods, whole_periods + 1));
        thread->ticked_ns = now_ns;
    }
}
