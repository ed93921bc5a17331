/* The summary of a part: the trace that the tally is made from. It is first gathered as an event_list.h. */
#ifndef SUMMARY_SUMMARY_H
#define SUMMARY_SUMMARY_H

#include <glib.h>
#include <stdbool.h>

#include "iprof/events.h"
#include "iprof/shared.h"
#include "job/job.h"
#include "os/scratch.h"

/* The head is what is known when the program starts: `part`, `api` and the command. */
GByteArray *summary_head(const struct iprof_control *control, const struct job *job, char *const *command,
                         pid_t program);

/* Keeps the head in the shared directory, for whichever process writes the summary. */
bool summary_save_head(const char *shared_dir, const GByteArray *head, GError **error);
/* NULL if the program has not started. */
GByteArray *summary_load_head(const char *shared_dir);

void summary_warn(GByteArray *events, const struct iprof_control *control, enum iprof_loss loss,
                  const char *format, ...) G_GNUC_PRINTF(4, 5);

/* Adds all that the processes have left in the shared directory, and `end`, whose other fields it fills in.
 */
void summary_collect(GByteArray *events, const char *shared_dir, const struct iprof_control *control,
                     struct iprof_part_end end);

/* Writes the events to a scratch directory. It is laid out as a run with the one part SUMMARY_PART, whose
 * trace is SUMMARY_TRACE. */
#define SUMMARY_PART "part"
#define SUMMARY_TRACE SUMMARY_PART "/summary/totals"
struct scratch *summary_write(const GByteArray *events, GError **error);

#endif
