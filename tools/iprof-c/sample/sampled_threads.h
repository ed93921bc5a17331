/* The processes and threads that --cpu follows, and the recording of their samples. perf_sampling.c and
 * proc_sampling.c say when a thread ran or was blocked; this finds its stack, and counts it. */
#ifndef SAMPLE_SAMPLED_THREADS_H
#define SAMPLE_SAMPLED_THREADS_H

#include "iprof/shared.h"
#include "sample/python_stacks.h"

/* Looking for what may never come: the pause between two tries doubles. All zeros is due at once. */
struct backoff {
    uint64_t due_ns, pause_ns;
};

struct sampled_process {
    pid_t pid;
    unsigned threads; /* it is freed with its last */
    GArray *map;      /* see code_map.h */
    struct remote_python *python;
    struct backoff python_search;
    unsigned python_searches;
    const struct iprof_shared_process *recorder; /* its shared memory, once it has made a traced call */
};

struct sampled_thread {
    pid_t tid;
    struct sampled_process *process;
    struct python_thread *python;
    struct backoff python_search;
    bool has_run; /* since its CPU time was last read */
    bool is_blocked;
    uint64_t blocked_ns;                   /* since when */
    uint64_t ticked_ns;                    /* up to when that wait has been counted */
    struct iprof_cpu_total *blocked_total; /* of its stack, which stays as it is until it runs again */
    unsigned unread_samples;               /* for perf_sampling.c */
    uint64_t cpu_ns, unsampled_ns;         /* for proc_sampling.c */
    struct iprof_cpu_thread *summary;      /* in the log, once it has used a CPU */
    char name[16];
    struct iprof_cpu_samples latest; /* not emitted yet, if it has a `count` */
};

struct sampled_threads {
    struct iprof_control *control;
    char *shared_dir;
    uint64_t period_ns;
    struct cpu_log *log;
    struct iprof_cpu_sampler *summary; /* in the log */
    struct code_files *files;
    GHashTable *processes, *threads; /* by pid and tid */
    bool has_python;
    uint32_t recorders_seen, recorder_tries;
    GByteArray *detail; /* an event_list.h for the caller to emit and empty; NULL without detail */
};

#define EACH_SAMPLED_THREAD(thread, all)                                                                   \
    for (GHashTableIter iterator, *begun = (g_hash_table_iter_init(&iterator, (all)->threads), &iterator); \
         begun; begun = NULL)                                                                              \
        for (struct sampled_thread * thread; g_hash_table_iter_next(&iterator, NULL, (void **)&thread);)

bool sampled_threads_init(struct sampled_threads *all, struct iprof_control *control, const char *shared_dir,
                          uint32_t rate_hz, GError **error);
void sampled_threads_clear(struct sampled_threads *all);

/* Makes the thread, and its process, if they are new. */
struct sampled_thread *sampled_thread_find(struct sampled_threads *all, pid_t pid, pid_t tid);
void sampled_thread_remove(struct sampled_threads *all, pid_t tid);

/* Forgets a process's code and interpreter, after an exec. */
void sampled_process_reset(struct sampled_threads *all, struct sampled_process *process);

/* Whether the thread runs Python. It is looked for now and then, as is the interpreter. */
bool sampled_thread_has_python(struct sampled_threads *all, struct sampled_thread *thread, uint64_t now_ns);

/* The thread was running at `time_ns`, which stands for `cpu_ns`. Its Python frames are read now, unless that
 * `is_late`. */
void sampled_thread_ran(struct sampled_threads *all, struct sampled_thread *thread,
                        const struct thread_state *state, uint64_t time_ns, uint64_t cpu_ns, bool is_late);

/* The thread is blocked, and has been for the last `periods`. */
void sampled_thread_waited(struct sampled_threads *all, struct sampled_thread *thread, uint64_t now_ns,
                           uint32_t periods);

/* Finds the shared memory of processes that have begun to record, so that their own pauses are obeyed. */
void sampled_threads_find_recorders(struct sampled_threads *all);

/* Reads the CPU time of the threads that have run, and moves the samples that end before `now_ns` to
 * `detail`. */
void sampled_threads_flush(struct sampled_threads *all, uint64_t now_ns);

#endif
