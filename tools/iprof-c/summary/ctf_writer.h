/* Writes events as a CTF 1.8 trace, with the packets and field names that LTTng would give it.
 *
 * The totals go this way and not through LTTng, so that saving them needs no daemon, thread or process: it
 * works under any limit, and takes a fraction of a millisecond where a daemon takes tens. */
#ifndef SUMMARY_CTF_WRITER_H
#define SUMMARY_CTF_WRITER_H

#include <glib.h>
#include <stdbool.h>

/* Creates the directory `trace`, whose parent must exist, from an event_list.h. A failure leaves nothing
 * behind, and its cause in errno. */
bool ctf_write(const char *trace, const GByteArray *events);

#endif
