/* Events held in memory, with copies of all that they point to. The bytes hold no pointers, so they can be
 * saved to a file and loaded by another process of the same build. */
#ifndef SUMMARY_EVENT_LIST_H
#define SUMMARY_EVENT_LIST_H

#include <glib.h>

#include "summary/read_shared.h"

/* A collect_sink, with a GByteArray as `list`. */
void event_list_add(void *list, enum iprof_event kind, const void *event);

/* The struct of the first event in a list's bytes. Its numbers may be changed in place. */
void *event_list_first(void *bytes);

/* Gives each event to `sink`, in order. The sink must not add to the same list. */
void event_list_each(const GByteArray *list, collect_sink *sink, void *data);

#endif
