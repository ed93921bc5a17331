/* An LTTng session in a daemon of its own. Each process that writes to it gets its own buffers and its own
 * CTF trace, so one that dies inside a tracepoint harms no other. */
#ifndef LTTNG_TRACE_SESSION_H
#define LTTNG_TRACE_SESSION_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct session_buffers {
    uint32_t subbuffer_bytes;
    uint32_t subbuffers;  /* per CPU */
    uint32_t blocking_ms; /* how long a writer waits for room */
};

/* A sub-buffer has at least 64 KiB, which is three blocks. */
struct session_buffers session_detail_buffers(void);
uint32_t session_max_event_bytes(struct session_buffers buffers);

struct session;

/* Starts the daemon of a session that is to record into `dir`, which must exist. */
struct session *session_start(const char *dir, GError **error);

/* Starts recording. `arguments` adds the per-call events of --args. After a failure, free the session. */
bool session_enable(struct session *session, bool arguments, GError **error);

/* Whether a process that loads LTTng before session_enable() waits for it. If not, it would lose events. */
bool session_holds_writers_back(const struct session *session);

/* The LTTNG_HOME of its writers. */
const char *session_home(const struct session *session);

/* Waits, with a deadline, until all that was emitted is in the files, and ends and frees the session.
 * `writers_remain` if some may still be running. False if events may have been lost. */
bool session_finish(struct session *session, bool writers_remain);

/* Ends it without waiting. NULL is allowed. */
void session_free(struct session *session);

#endif
