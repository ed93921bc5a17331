/* Splits by function the time for which a device was idle while its host was in its own code, from the
 * samples of --cpu. What counts is the thread that launches the operation that ends the gap. While that
 * thread is blocked, the functions that other threads and child processes run are listed too, since it is
 * probably waiting for them. */
#ifndef REPORT_BREAKDOWN_IDLE_CAUSES_H
#define REPORT_BREAKDOWN_IDLE_CAUSES_H

#include "model/stacks.h"
#include "report/breakdown/sweep.h"
#include "write/json.h"
#include "write/report.h"

enum cause_state {
    CAUSE_RUNNING,
    CAUSE_WAITING,
    CAUSE_ELSEWHERE, /* another thread's CPU time, which is no share of the idle time */
};

/* A sum over the gaps that follow a device's first kernel. Its longest counts only for as much as the second
 * longest, so that a phase that comes once, such as a compilation, adds nothing. */
struct recurring {
    uint64_t sum_ns, longest_ns, second_ns;
};

static inline uint64_t recurring_ns(struct recurring recurring)
{
    return recurring.sum_ns - (recurring.longest_ns - recurring.second_ns);
}

struct idle_cause {
    enum cause_state state;
    const struct stack_frame *frame; /* the site: of a function's lines, the one with the most time */
    uint64_t idle_ns;
    struct recurring recurring; /* of that */
};

struct device_causes {
    GArray *causes; /* after idle_causes_finish(): one for each function and state, the longest first */
    struct recurring recurring; /* the idle time in own code, as the sweep measured it */
    uint64_t gaps;              /* that this came in */
    GHashTable *places;         /* in `causes`, by line and state */
    GHashTable *gap;            /* the samples since the last operation */
};

/* All zeros, as for a run without samples, is valid for every function. */
struct idle_causes {
    struct sweep *sweep;
    struct device_causes *devices; /* by index */
    GHashTable *hosts_of_parts;
    GArray *pending; /* spans with samples that are still to come */
    uint64_t due_ns; /* of the first of those */
};

void idle_causes_init(struct idle_causes *causes, const struct run *run, struct sweep *sweep);
void idle_causes_clear(struct idle_causes *causes);

/* Takes a SPAN_CPU. Before the sweep passes idle_causes_due_ns(), call idle_causes_advance(). */
void idle_causes_add(struct idle_causes *causes, const struct span *span);
void idle_causes_advance(struct idle_causes *causes, uint64_t now_ns);

static inline uint64_t idle_causes_due_ns(const struct idle_causes *causes)
{
    return causes->devices ? causes->due_ns : UINT64_MAX;
}

/* After the sweep has taken the operation that ended a gap. */
void idle_causes_op(struct idle_causes *causes, const struct span *span, const struct idle_gap *idle_gap);

/* After the sweep is finished. */
void idle_causes_finish(struct idle_causes *causes);

/* NULL if the run has no samples. */
static inline const struct device_causes *idle_causes_of(const struct idle_causes *causes,
                                                         const struct device_time *device)
{
    return causes->devices ? &causes->devices[device->device->index] : NULL;
}

/* Both do nothing for a run without samples. The JSON is the member "own_code". */
void idle_causes_text(const struct idle_causes *causes, const struct device_time *device,
                      struct report *report, bool long_form);
void idle_causes_json(const struct idle_causes *causes, const struct device_time *device, struct json *json);

#endif
