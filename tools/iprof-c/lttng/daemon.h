/* A private lttng-sessiond with its consumer. They are children of the calling process, in a session of their
 * own, and die with it; no other daemon on the machine is ever contacted. */
#ifndef LTTNG_DAEMON_H
#define LTTNG_DAEMON_H

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

#include "os/scratch.h"

struct daemon {
    pid_t pid;
    struct scratch *home; /* its LTTNG_HOME */
    int messages;         /* the pipe of its standard error */
    int gate;             /* the locked DAEMON_GATE_FILE, or -1 */
};

/* How many CPUs the daemon makes buffers for. */
unsigned daemon_cpus(void);

/* Returns once the daemon takes commands. The caller becomes a subreaper. */
struct daemon *daemon_start(GError **error);

/* Until this is called, a process that loads LTTng waits for the daemon's answer. So a program can start
 * before its session exists, and lose no event. */
void daemon_open_gate(struct daemon *daemon);

bool daemon_is_alive(const struct daemon *daemon);

/* Why it failed: its first error message, or how it ended. NULL if it is running and has said nothing. */
char *daemon_complaint(const struct daemon *daemon);

/* Kills the daemons at once, and removes their home. NULL is allowed. */
void daemon_free(struct daemon *daemon);

/* Calls to liblttng-ctl go between these two, which direct them to `daemon`. If they take too long, the
 * daemon is killed and so they fail. Not for a process that has loaded liblttng-ust. */
void daemon_begin_commands(const struct daemon *daemon);
void daemon_end_commands(void);

/* Adds to an environment what a process needs in order to write to the daemon of `home`. */
char **daemon_client_environment(char **environment, const char *home);

#endif
