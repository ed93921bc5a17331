/* The process that looks after a part: it owns LTTng's daemons, the timer and the sampler, and
 * saves the part at the end.
 *
 * It has a session of its own. So it goes on while the job is stopped, and if iprof-c is killed, alone or
 * with its whole process group as MPICH does to every rank when one fails, it still saves the totals and
 * cleans up. */
#ifndef KEEPER_H
#define KEEPER_H

#include "part.h"

struct keeper {
    pid_t pid;
    int socket;
    char lttng_home[128];
};

/* Returns once LTTng is recording. Signals must be held. */
bool keeper_start(struct keeper *keeper, struct part *part, GError **error);

/* Call when the head is saved and the program has been started. */
void keeper_announce(const struct keeper *keeper, pid_t program);

/* Ends a keeper whose program could not be started. */
void keeper_cancel(struct keeper *keeper);

/* Has it call part_finish(), or does so itself if the keeper was killed. A rescued summary, whose path is put
 * in *rescued, stays until keeper_end(). */
bool keeper_finish(struct keeper *keeper, struct part *part, const struct ending *ending, char **rescued,
                   GError **error);

void keeper_end(struct keeper *keeper);

#endif
