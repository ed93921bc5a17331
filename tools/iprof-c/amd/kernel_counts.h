/* Turns the totals of counters, whose ids mean something only in their process, into events that stand alone:
 * nothing else of a later pass is kept. */
#ifndef AMD_KERNEL_COUNTS_H
#define AMD_KERNEL_COUNTS_H

#include <glib.h>
#include <stdint.h>

/* Appends to `into` a `kernel_counts` of that part and pass for each kernel in `collected`. Both are an
 * event_list.h, and may be the same. */
void kernel_counts_add(const GByteArray *collected, uint64_t part, unsigned pass, GByteArray *into);

#endif
