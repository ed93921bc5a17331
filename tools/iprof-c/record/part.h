/* What one launcher records, and how it gets into the run directory. */
#ifndef RECORD_PART_H
#define RECORD_PART_H

#include "cli/options.h"
#include "iprof/shared.h"
#include "lttng/trace_session.h"
#include "os/scratch.h"
#include "record/child.h"
#include "record/run_dir.h"

struct recording {
    const struct options *options;
    struct job job;
    struct run_dir run;
    struct scratch *shared;
    struct scratch
        *spool; /* where a rank records until it ends; NULL when recording into the run directory */
    char *dir;  /* where the part is while it is recorded */
    struct iprof_control *control;
    struct cpu_sampler *cpu_sampler; /* in the launcher, while the program runs with --cpu; else NULL */
    bool budget_lowered;             /* to fit the disk */
    GError *lttng_failure;           /* why its session could not be enabled, once the program had started */
};

/* Claims the run directory and creates the shared memory. After a failure, call part_withdraw(). */
bool part_create(struct recording *part, const struct options *options, uint32_t apis, GError **error);

/* Removes every trace of a part whose program never started. */
void part_withdraw(struct recording *part);

/* Starts the daemon of the session that takes the detail. *session is NULL if only totals are recorded. */
bool part_start_session(const struct recording *part, struct session **session, GError **error);

/* Writes the head, so that the run can be read even if nothing of iprof-c lives to finish it. */
void part_write_head(const struct recording *part);

/* Closes the recording, ends `session` (NULL if there is none), writes the summary and puts the part in its
 * place. `events` is the head with any warnings. If the summary does not fit there, this fails but may still
 * give it in *rescued, as from summary_write(). */
bool part_finish(const struct recording *part, struct session *session, GByteArray *events,
                 const struct ending *ending, struct scratch **rescued, GError **error);

/* Removes the node-local directories. */
void part_release(struct recording *part, bool has_survivors);

#endif
