/* The process that looks after a part: it owns LTTng's daemons, the timer and the sampler, and
 * saves the part at the end.
 *
 * It has a session of its own. So it goes on while the job is stopped, and if iprof-c is killed, alone or
 * with its whole process group as MPICH does to every rank when one fails, it still saves the totals and
 * cleans up. */
#ifndef RECORD_SESSION_OWNER_H
#define RECORD_SESSION_OWNER_H

#include "record/part.h"

struct session_owner {
    pid_t pid;
    int socket;
    char lttng_home[128];
};

/* Returns once the program can start: LTTng's daemon is running, or is not needed. Signals must be held. */
bool session_owner_start(struct session_owner *session_owner, struct recording *part, GError **error);

/* Call when the head is saved and the program has been started. */
void session_owner_announce(const struct session_owner *session_owner, pid_t program);

/* Ends a keeper whose program could not be started. */
void session_owner_cancel(struct session_owner *session_owner);

/* Has it call part_finish(), or does so itself if the keeper was killed. A rescued summary, whose path is put
 * in *rescued, stays until session_owner_end(). */
bool session_owner_finish(struct session_owner *session_owner, struct recording *part,
                          const struct ending *ending, char **rescued, GError **error);

void session_owner_end(struct session_owner *session_owner);

#endif
