/* What a run ran, and how that ended. */
#ifndef MODEL_ENDING_H
#define MODEL_ENDING_H

#include "model/run.h"

/* Those whose start is missing come last. Free the array, but not the parts. */
GPtrArray *run_parts_by_rank(const struct run *run);

/* The words of the command of its lowest rank. Free the array, but not the texts. */
GPtrArray *run_command(const struct run *run);

/* The same as a line for a shell. Free it with g_free(). */
char *run_command_line(const struct run *run);

/* A job's ending is that of its first rank that failed. NULL if none is known to have ended. */
const struct iprof_part_end *run_ending(const struct run *run);

#endif
