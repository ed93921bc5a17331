/* The packed copy of a rank's summary trace: see docs/develop/format.md.
 *
 * Babeltrace2 takes milliseconds to open a trace, which for a large job is minutes. The copy holds the same
 * events and is read in microseconds. It is only a short cut: without it, the trace gives the same report. */
#ifndef SUMMARY_PACKED_H
#define SUMMARY_PACKED_H

#include <glib.h>
#include <stdbool.h>

#include "iprof/events.h"

#define PACKED_SUFFIX ".packed"
#define PACKED_UUID_BYTES 16

/* The UUID in a trace's metadata, by which a copy names its trace. False if there is none. */
bool packed_trace_uuid(const char *trace, uint8_t uuid[PACKED_UUID_BYTES]);

/* Appends an event's fields, without padding. A CTF stream has them in the same form. */
void packed_append_fields(GByteArray *file, enum iprof_event kind, const void *event);

/* Writes the copy beside `trace`, which is finished and holds these events (an event_list.h). A failure
 * leaves no file. */
bool packed_write(const char *trace, const GByteArray *events);

/* As driver_event(): false once there is no point in reading on. */
typedef bool packed_taker(void *data, enum iprof_event kind, const union iprof_any_event *event,
                          uint64_t written_ns);

/* Gives the events of the copy beside `trace`. Returns false, having given none, if there is no copy that is
 * whole, of a known version and made from the trace as it is now. */
bool packed_read(const char *trace, packed_taker *take, void *data);

#endif
