/* Given a file that ends inside a packet, or a packet with impossible sizes, Babeltrace 2.0 refuses the whole
 * trace, aborts or never returns. So a trace is looked over first, and a damaged one is read from a mended
 * copy. */
#ifndef REPLAY_SALVAGE_H
#define REPLAY_SALVAGE_H

#include <stdbool.h>

/* Whether every file is a row of whole packets. Reads only their headers. */
bool salvage_is_sound(const char *trace);

/* The text of metadata that comes in packets, to be freed with g_free(). Empty for any other metadata, and
 * NULL if it cannot be read or holds a NUL. */
char *salvage_metadata_text(const char *trace);

/* Returns a temporary directory with all that comes before the damage in each file, or NULL. */
char *salvage_trace(const char *trace);

/* Removes that directory. Takes NULL. */
void salvage_remove(const char *copy);

#endif
