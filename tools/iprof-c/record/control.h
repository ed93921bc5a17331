/* The control file of iprof/shared.h: what the options ask of the traced processes. */
#ifndef RECORD_CONTROL_H
#define RECORD_CONTROL_H

#include <glib.h>
#include <stdbool.h>

#include "cli/options.h"
#include "iprof/shared.h"
#include "job/job.h"

/* Creates the file and maps it. `run_dir` and `part_dir` are passed on as settings. */
struct iprof_control *control_create(const char *shared_dir, const struct options *options,
                                     const struct job *job, uint32_t apis, const char *run_dir,
                                     const char *part_dir, GError **error);

/* Maps the file of a run in progress; NULL if it is gone, or is not this user's. */
struct iprof_control *control_open(const char *shared_dir);

void control_close(struct iprof_control *control);

/* Before the program starts. */
bool control_add_setting(struct iprof_control *control, const char *key, const char *value, GError **error);

/* The first value, or NULL. */
const char *control_setting(const struct iprof_control *control, const char *key);

void control_switch(struct iprof_control *control, bool paused);

bool control_trusts_cycle_counter(void);

#endif
