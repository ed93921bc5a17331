/* The ranks of a job side by side: the page's list "ranks". */
#ifndef EXPORT_HTML_RANKS_H
#define EXPORT_HTML_RANKS_H

#include "model/run.h"
#include "write/json.h"

/* Writes nothing unless there are several. */
void ranks_json(struct run *run, struct json *json);

#endif
