/* What happens by the clock: --delay and --duration, and a rank's signs of life. It is a process of its own,
 * so that it is on time while the keeper waits for LTTng or copies a large trace. */
#ifndef RECORD_TIMER_H
#define RECORD_TIMER_H

#include "record/part.h"

/* `start_ns` is when the program started. Returns the pid of a child that runs until it is killed, or -1 if
 * there is nothing to do. */
pid_t timer_start(const struct recording *part, uint64_t start_ns);

#endif
