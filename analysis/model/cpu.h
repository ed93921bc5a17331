/* What a run that was recorded with --cpu says of its threads and their stacks. There is one, run->cpu. A
 * sampled thread need not have made any traced call, so these threads are not those of run->threads. */
#ifndef MODEL_CPU_H
#define MODEL_CPU_H

#include "model/run.h"

struct cpu_thread {
    const struct part *part;
    uint32_t pid, tid;
    const char *name;
    uint64_t sampled_ns, user_ns, system_ns;
    /* Set by cpu_link(). */
    const char *track;             /* of the timeline */
    const struct process *process; /* these two are NULL if it made no traced call */
    const struct thread *traced;
};

struct cpu_total {
    const struct part *part;
    uint32_t stack; /* for stacks_find_sampled(); 0 for the samples that have none */
    uint64_t samples, time_ns, waiting_ns;
};

struct cpu {
    uint32_t rate_hz; /* 0 if the run was not sampled */
    unsigned methods; /* a bit for each enum iprof_cpu_method that some part used */
    uint64_t lost, late;
    GPtrArray *threads, *totals; /* in the order in which they were met */
    bool refolded; /* the totals are made from the spans; the threads' times are the whole run's */
    GHashTable *threads_by_key, *totals_by_key;
};

struct cpu *cpu_new(void);
void cpu_free(struct cpu *cpu);

/* For the decoder: takes a `cpu_sampler`, `cpu_thread` or `cpu_total` event. */
void cpu_event(struct run *run, enum iprof_event kind, const union iprof_any_event *event);

/* One that the trace does not define is made. */
struct cpu_thread *cpu_thread_find(struct cpu *cpu, const struct part *part, uint32_t pid, uint32_t tid);
struct cpu_total *cpu_total_find(struct cpu *cpu, const struct part *part, uint32_t stack);

/* After run_link(). */
void cpu_link(struct run *run);

/* Empties the totals, for a report on a part of the run. */
void cpu_refold(struct cpu *cpu);

#endif
