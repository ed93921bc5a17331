/* Once a thread has instantiated a graph or changed an executable one, CUPTI 13.0 to 13.2 keep 32 bytes for
 * each kernel that it launches outside a graph: gigabytes an hour. That holds for any client, even with the
 * records off, and only cuptiFinalize() ends it. */
#ifndef CUDA_CUPTI_GRAPH_LEAK_H
#define CUDA_CUPTI_GRAPH_LEAK_H

#include "core/guest/guest.h"

extern THREAD_LOCAL bool thread_is_leaking;

/* For each such launch: warns once they have added up. Needs no guest_enter(). */
void graph_leak_count(void);

#endif
