/* Emits events into a session, through a program of our own.
 *
 * The launcher never loads liblttng-ust: it starts threads, stays with the first daemon that it meets, and
 * can deadlock with whatever the user preloads. */
#ifndef LTTNG_WRITER_H
#define LTTNG_WRITER_H

#include "lttng/trace_session.h"

struct writer {
    pid_t pid; /* of the iprof-writer process */
    int socket;
};

/* Takes the session_home(). It dies with the caller. A failure to start shows in writer_finish(). */
struct writer writer_start(const char *lttng_home);

/* Takes an event_list.h. False if the writer is gone, or takes nothing for a long time. */
bool writer_send(const struct writer *writer, const GByteArray *events);

/* Waits, with a deadline. True if it emitted all that it got. */
bool writer_finish(const struct writer *writer);

#endif
