/* --sample: reads the program's processes from /proc and the GPUs from sysfs, from outside the program. */
#ifndef SAMPLE_GAUGES_H
#define SAMPLE_GAUGES_H

#include <signal.h>

#include "iprof/shared.h"
#include "lttng/trace_session.h"

#define GAUGES_STOP_SIGNAL SIGRTMIN

/* Forks a process that samples the descendants of `launcher`, but for iprof-c's own. Signals must be held. */
pid_t gauges_start(const struct session *session, struct iprof_control *control, pid_t launcher);

#endif
