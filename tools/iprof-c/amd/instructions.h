/* Gives the addresses of PC samples their kernels, source lines and instructions, while the tools for that
 * are at hand. */
#ifndef AMD_INSTRUCTIONS_H
#define AMD_INSTRUCTIONS_H

#include <glib.h>
#include <stdbool.h>

/* Appends to an event_list.h the `instruction` events for the samples that it holds. With `is_final`, the
 * code objects that have none are removed from the part's directory. */
void instructions_add(GByteArray *events, const char *part_dir, bool is_final);

#endif
