/* The totals of a run by call site: one row for each line of the program and the function that it calls. */
#ifndef REPORT_CALLSITES_SITE_ROWS_H
#define REPORT_CALLSITES_SITE_ROWS_H

#include "model/stacks.h"
#include "write/json.h"
#include "write/report.h"

struct site_row {
    const struct function *called;
    const struct stack_frame *frame;
    const struct process *process; /* NULL unless the rows are by process */
    uint64_t calls, time_ns, device_ns;
};

/* An array of struct site_row, the costliest first, on the host or on the device. */
GPtrArray *site_rows_new(struct run *run, bool by_process);

/* "solver.c:42 in solve". A terminal cuts long names at their end, so there a site without a line is "solve
 * in libsolver.so+0x1a2b". To be freed. */
char *site_row_label(const struct site_row *row, const struct report *report);

/* The members that say which call it is, and where. */
void site_row_json(const struct site_row *row, struct json *json);

#endif
