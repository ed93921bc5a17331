/* Under --sample-kernels, says what the launches were that could only be counted: see
 * IPROF_TOTAL_PLACEHOLDER. */
#ifndef MODEL_PLACEHOLDERS_H
#define MODEL_PLACEHOLDERS_H

struct run;

/* Replaces each passed-over placeholder in the totals by the operations that its timed launches had. Warns
 * if that is how the nodes of graphs were counted. Needs a linked run, and comes before any row is summed. */
void placeholders_replace(struct run *run);

#endif
