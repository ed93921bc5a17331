/* The tables of the report, in both forms. */
#ifndef REPORT_TALLY_TALLY_H
#define REPORT_TALLY_TALLY_H

#include "output.h"
#include "report/tally/rows.h"

void tally_print(const struct run *run, const struct rows *rows, struct report *report);
void tally_write_json(const struct run *run, const struct rows *rows, struct json *json);

/* The "host", "rank", "pid", "tid" and "device" members of what is not NULL in `key`. */
void tally_write_place(const struct row_key *key, struct json *json);

#endif
