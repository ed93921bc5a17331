/* Whether this process is a rank of a parallel job, from what its launcher left in the environment. */
#ifndef JOB_JOB_H
#define JOB_JOB_H

#include <stdbool.h>
#include <stdint.h>

struct job {
    int rank;              /* -1 outside a job */
    uint32_t ranks;        /* 0 if not known */
    uint32_t local_ranks;  /* on this host; 0 if not known */
    uint32_t ranks_in_run; /* `ranks` if all of them share the run directory, else 0 */
    uint64_t start_ns;     /* of this launcher */
    char id[64];           /* equal in all ranks, and safe in a file name; "" outside a job */
};

struct job job_detect(void);

/* Whether other launchers may write to the same run directory. */
static inline bool job_is_shared(const struct job *job)
{
    return job->rank >= 0 && job->ranks != 1;
}

/* Replaces %h, %p, %r, %j and %% in an output path. Outside a job, the rank is 0 and the job is the pid. */
char *job_expand(const struct job *job, const char *path);

/* Whether `path` has one of these placeholders. */
bool job_path_uses(const char *path, const char *letters);

/* Whether a program of this name starts ranks, perhaps on other hosts. */
bool job_is_launcher(const char *program);

#endif
