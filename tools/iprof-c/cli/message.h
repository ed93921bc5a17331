/* What iprof-c itself says, on standard error. */
#ifndef CLI_MESSAGE_H
#define CLI_MESSAGE_H

#include <glib.h>
#include <stdbool.h>

enum exit_status {
    EXIT_OWN_FAILURE = 125,
    EXIT_NOT_EXECUTABLE = 126,
    EXIT_NOT_FOUND = 127,
};

extern bool message_debugging;

/* One line, after "iprof-c: ". Control characters in it are escaped. */
void say(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Likewise, but only with --debug. */
void debug(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* From now on say() writes `typed` in place of the option `ours`, so that a message names what the user
 * wrote. Text in double quotes is left alone. */
void message_rename(const char *ours, const char *typed);

/* A copy of `text` that cannot drive a terminal. */
char *message_escape(const char *text);

/* Sets *error. */
void set_error(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Sets *error, and is false. */
#define fail(error, ...) (set_error(error, __VA_ARGS__), false)

#endif
