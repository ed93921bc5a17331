/* Recognises the metadata of a trace that stream_reader.c can decode: one that LTTng 2.13 wrote on a
 * little-endian machine, without padding. This is a comparison with known text, and no parser of CTF. */
#ifndef REPLAY_EVENT_CLASSES_H
#define REPLAY_EVENT_CLASSES_H

#include <stdbool.h>

#include "iprof/events.h"

#define MAX_EVENT_CLASSES 256

struct event_class {
    enum iprof_event kind;
    size_t field_count; /* it has the first so many of the kind's fields; 0 if no class has this id */
};

/* Fills `classes` by the ids in the trace, from all zeros. False if anything in the metadata is not
 * as expected, or it has events that this release does not know. */
bool event_classes_find(const char *metadata, struct event_class classes[MAX_EVENT_CLASSES]);

#endif
