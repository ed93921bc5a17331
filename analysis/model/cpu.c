/* Collects the summary of the CPU sampler: its threads, and the total of each stack. */
#include "model/cpu.h"

struct key {
    const struct part *part;
    uint64_t number;
};

static guint hash_key(const void *data)
{
    const struct key *key = data;
    return (guint)((key->number + key->part->id) * 0x9e3779b97f4a7c15 >> 32);
}

static gboolean same_key(const void *left, const void *right)
{
    const struct key *a = left, *b = right;
    return a->part == b->part && a->number == b->number;
}

struct cpu *cpu_new(void)
{
    struct cpu *cpu = g_new(struct cpu, 1);
    *cpu = (struct cpu){.threads = g_ptr_array_new_with_free_func(g_free),
                        .totals = g_ptr_array_new_with_free_func(g_free),
                        .threads_by_key = g_hash_table_new_full(hash_key, same_key, g_free, NULL),
                        .totals_by_key = g_hash_table_new_full(hash_key, same_key, g_free, NULL)};
    return cpu;
}

void cpu_free(struct cpu *cpu)
{
    g_hash_table_unref(cpu->threads_by_key);
    g_hash_table_unref(cpu->totals_by_key);
    g_ptr_array_unref(cpu->threads);
    g_ptr_array_unref(cpu->totals);
    g_free(cpu);
}

static void *find_or_add(GHashTable *by_key, GPtrArray *all, struct key key, const void *fresh, size_t bytes)
{
    void *found = g_hash_table_lookup(by_key, &key);
    if (!found) {
        g_ptr_array_add(all, found = g_memdup2(fresh, bytes));
        g_hash_table_insert(by_key, g_memdup2(&key, sizeof key), found);
    }
    return found;
}

static struct key thread_key(const struct part *part, uint32_t pid, uint32_t tid)
{
    return (struct key){part, (uint64_t)pid << 32 | tid};
}

struct cpu_thread *cpu_thread_find(struct cpu *cpu, const struct part *part, uint32_t pid, uint32_t tid)
{
    struct cpu_thread fresh = {part, pid, tid, ""};
    return find_or_add(cpu->threads_by_key, cpu->threads, thread_key(part, pid, tid), &fresh, sizeof fresh);
}

struct cpu_total *cpu_total_find(struct cpu *cpu, const struct part *part, uint32_t stack)
{
    struct cpu_total fresh = {part, stack};
    return find_or_add(cpu->totals_by_key, cpu->totals, (struct key){part, stack}, &fresh, sizeof fresh);
}

void cpu_event(struct run *run, enum iprof_event kind, const union iprof_any_event *event)
{
    struct cpu *cpu = run->cpu;
    const struct part *part = run_part(run, event->part.process);
    if (kind == IPROF_EVENT_cpu_sampler) {
        cpu->rate_hz = MAX(cpu->rate_hz, event->cpu_sampler.rate_hz);
        cpu->methods |= 1u << MIN(event->cpu_sampler.method, 31);
        cpu->lost += event->cpu_sampler.lost;
        cpu->late += event->cpu_sampler.late;
    } else if (kind == IPROF_EVENT_cpu_thread && event->cpu_thread.tid) {
        struct cpu_thread *thread = cpu_thread_find(cpu, part, event->cpu_thread.pid, event->cpu_thread.tid);
        thread->name = names_intern(run->names, event->cpu_thread.name)->text;
        thread->sampled_ns += event->cpu_thread.sampled_ns;
        thread->user_ns += event->cpu_thread.user_ns;
        thread->system_ns += event->cpu_thread.system_ns;
    } else if (kind == IPROF_EVENT_cpu_total) {
        struct cpu_total *total = cpu_total_find(cpu, part, event->cpu_total.stack);
        total->samples = event->cpu_total.samples;
        total->time_ns = event->cpu_total.time_ns;
        total->waiting_ns = event->cpu_total.waiting_ns;
    }
}

void cpu_link(struct run *run)
{
    struct cpu *cpu = run->cpu;
    if (!cpu->threads->len)
        return;
    g_autoptr(GHashTable) processes = g_hash_table_new_full(hash_key, same_key, g_free, NULL);
    for (guint i = 0; i < run->processes->len; i++) {
        struct process *process = run->processes->pdata[i];
        g_hash_table_insert(processes,
                            g_memdup2(&(struct key){process->part, process->pid}, sizeof(struct key)),
                            process->first_image);
    }
    for (guint i = 0; i < run->threads->len; i++) {
        const struct thread *traced = run->threads->pdata[i];
        struct key key = thread_key(traced->process->part, traced->process->pid, traced->tid);
        struct cpu_thread *thread = g_hash_table_lookup(cpu->threads_by_key, &key);
        if (thread && (!thread->traced || thread->traced->process->id < traced->process->id))
            thread->traced = traced; /* after an exec, the later image's */
    }
    for (guint i = 0; i < cpu->threads->len; i++) {
        struct cpu_thread *thread = cpu->threads->pdata[i];
        thread->process = g_hash_table_lookup(processes, &(struct key){thread->part, thread->pid});
        thread->track =
            names_printf(run->names, "CPU: %s (tid %u)", *thread->name ? thread->name : "thread", thread->tid)
                ->text;
    }
}

void cpu_refold(struct cpu *cpu)
{
    g_hash_table_remove_all(cpu->totals_by_key);
    g_ptr_array_set_size(cpu->totals, 0);
    cpu->refolded = true;
}
