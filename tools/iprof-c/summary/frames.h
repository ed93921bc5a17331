/* Gives the addresses of a run's call stacks their source positions, while the program's files are at hand.
 */
#ifndef SUMMARY_FRAMES_H
#define SUMMARY_FRAMES_H

#include <glib.h>

/* Appends to an event_list.h the `frame` events for the `stack` and `module` events that it holds. */
void frames_add(GByteArray *events);

#endif
