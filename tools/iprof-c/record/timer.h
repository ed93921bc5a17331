/* Does what is due at set times: it switches recording on and off for --delay, --duration and collection
 * periods, and gives a rank's signs of life. It is a process of its own, so that it is on time while the
 * session's owner waits for LTTng or copies a large trace. */
#ifndef RECORD_TIMER_H
#define RECORD_TIMER_H

#include "record/part.h"

/* `start_ns` is when the program started. Returns the pid of a child that runs until it is killed, or -1 if
 * there is nothing to do. */
pid_t timer_start(const struct recording *part, uint64_t start_ns);

#endif
