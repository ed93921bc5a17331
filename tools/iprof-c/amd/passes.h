/* --counters in the launcher. The first pass is the run that is recorded. If the counters do not fit one, the
 * program runs again, and of those runs only the counters are kept. All but passes_new() take NULL. */
#ifndef AMD_PASSES_H
#define AMD_PASSES_H

#include "record/part.h"

struct passes;

/* Sets *passes to NULL if no counters are asked for. */
bool passes_new(struct passes **passes, const struct options *options, GError **error);
void passes_free(struct passes *passes);

/* Before the program starts: tells it what to count, and the user if it will run again. */
bool passes_prepare(struct passes *passes, const struct recording *part, GError **error);

/* Appends the definitions to the head of the summary. */
void passes_describe(const struct passes *passes, GByteArray *head);

/* After the program, while the shared memory is still there: finds out how many passes its GPUs need. */
void passes_note_first(struct passes *passes, const struct recording *part);

/* After the part is saved: runs the other passes, as long as the program ends well, and adds their values to
 * it. `ending` becomes that of the last run. Says itself what went wrong. */
bool passes_run_rest(struct passes *passes, const struct recording *part, const char *program,
                     struct ending *ending);

#endif
