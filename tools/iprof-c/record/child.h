/* Runs the user's program as a shell would have: in our process group, on our terminal and descriptors, with
 * the signal state that we were given. Signals must be held (signals.h). */
#ifndef RECORD_CHILD_H
#define RECORD_CHILD_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "record/signal_witness.h"

struct child {
    pid_t pid;
    int gate;
    struct witness witness;
    GArray *strangers; /* pid_t: our children that do not descend from the program */
    struct untraced_watch *watch;
    void (*on_wake)(void *data); /* may be NULL: called by child_wait() after each SIGCHLD */
    void *data;
};

struct ending {
    uint64_t end_ns;
    int exit_code;
    int signal;           /* that killed the program, or 0 */
    bool interrupted;     /* iprof-c was asked to terminate */
    char survivors[1024]; /* descendants still running after the grace period, in words, or "" */
};

/* Forks the process, which waits for child_release() or child_cancel(). */
bool child_prepare(struct child *child, const char *path, char *const *command, char *const *environment,
                   GError **error);

/* Lets it execute the program. Returns 0, or the errno of why it could not; then it is gone. */
int child_release(struct child *child);
void child_cancel(struct child *child);

/* Passes signals on and stops along with the program until it ends, then waits for its descendants. */
struct ending child_wait(struct child *child, uint64_t grace_ns);

#endif
