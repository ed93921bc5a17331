/* --runs: a line for each run. */
#ifndef REPORT_RUNS_RUN_LIST_H
#define REPORT_RUNS_RUN_LIST_H

#include "feed.h"

/* Prints the struct run_outline in `outlines` on standard output, oldest first: as JSON if `params` say so.
 */
bool run_list_print(const bt_value *params, const GArray *outlines, GError **error);

#endif
