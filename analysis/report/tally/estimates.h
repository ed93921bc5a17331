/* The lines of the footer that own up to estimates: the tracer's overhead, and what --sample-kernels left
 * untimed. */
#ifndef REPORT_TALLY_ESTIMATES_H
#define REPORT_TALLY_ESTIMATES_H

#include "report/tally/rows.h"
#include "write/json.h"
#include "write/report.h"

/* Warns of what sampling may have missed. */
void estimates_warn(struct run *run, const struct rows *rows);

void estimates_print(const struct run *run, const struct rows *rows, struct report *report);
void estimates_write(const struct run *run, struct json *json);

#endif
