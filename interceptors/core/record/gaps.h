/* The process's first tie to the run, made as it starts: the name of the shared directory, and the list of
 * what went untraced (iprof/gaps.h). */
#ifndef CORE_RECORD_GAPS_H
#define CORE_RECORD_GAPS_H

#include "iprof/gaps.h"

#define MAX_SHARED_DIR_BYTES 256

/* NULL outside a run, and before gaps_shared_dir() has been called. */
extern struct iprof_gaps *_Atomic run_gaps;

/* The shared directory, or NULL outside a run. The first call that finds it reads the environment, which the
 * program may change later, and maps the list. Later ones are safe after vfork(). */
const char *gaps_shared_dir(void);

/* Lists this process, which failed with that errno to join the run. */
void gaps_add_own_process(int error);

#endif
