/* What one rank did more of than the others. It is read from the totals. */
#ifndef REPORT_COMMUNICATION_EXCESS_H
#define REPORT_COMMUNICATION_EXCESS_H

#include "model/run.h"

/* A sentence that names what explains at least half of `late_ns`, or NULL if nothing does. Free it with
 * g_free().
 */
char *excess_sentence(struct run *run, struct process *late, uint64_t late_ns);

#endif
