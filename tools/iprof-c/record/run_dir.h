/* The run directory, as one launcher sees it.
 *
 *     RUN/PART/summary/, RUN/PART/detail/   see graph.h; PART is "part", or "rank-N"
 *     RUN/.job-ID/                          whose directory this is; a lone launcher removes it at the end
 *     RUN/.job-ID/PART                      the part's marker: its host and its shared directory
 *
 * Launchers agree through mkdir, exclusive creation and rename alone, which every file system has. */
#ifndef RECORD_RUN_DIR_H
#define RECORD_RUN_DIR_H

#include <glib.h>
#include <stdbool.h>

#include "job/job.h"

#define RUN_DIR_DEFAULT_PARENT "iprof-c-runs"
#define RUN_DIR_JOB_PREFIX ".job-"
#define RUN_DIR_RANK_PREFIX "rank-"
#define RUN_DIR_LONE_PART "part"

struct run_dir {
    char *path; /* as the user would write it */
    char *job_dir;
    char *marker;
    char *part;
    uint32_t expected_parts; /* 0 if not known */
    bool is_open;            /* any number of the job's ranks may join it */
    bool created;
};

/* Creates the directory, or joins the other ranks in it. `wanted` may have placeholders; NULL is the default.
 * `is_ours` says that the user did not choose it: it is then open, and gets a number if it is taken. Sets
 * job->ranks_in_run. */
bool run_dir_claim(struct run_dir *run, const char *wanted, const char *program, bool is_ours,
                   struct job *job, GError **error);

/* Tells `-r`, --pause and --resume where the part's live state is. */
bool run_dir_mark_live(const struct run_dir *run, const char *shared_dir, GError **error);
void run_dir_mark_ended(const struct run_dir *run);

/* Takes back the claim when the program could not be started. */
void run_dir_withdraw(const struct run_dir *run);

void run_dir_clear(struct run_dir *run);

struct live_part {
    char *name;
    char *job_dir;
    char *shared_dir; /* NULL if it is on another host */
};

/* The parts (struct live_part) of the run at `path` that have not ended in good order. */
GPtrArray *run_dir_live_parts(const char *path);

/* Whether `path` has a part, or one in progress. */
bool run_dir_is_run(const char *path);

/* The command that reports on the run at `path`, as it would be typed into a shell. */
char *run_dir_report_command(const char *path);

/* The newest run in RUN_DIR_DEFAULT_PARENT. */
char *run_dir_newest(GError **error);

#endif
