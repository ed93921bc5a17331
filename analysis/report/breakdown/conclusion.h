/* The report in a few sentences: how busy the devices were, what held them up, and what to change first. */
#ifndef REPORT_BREAKDOWN_CONCLUSION_H
#define REPORT_BREAKDOWN_CONCLUSION_H

#include "report/advice/advice.h"
#include "report/breakdown/breakdown.h"

/* An array that owns its sentences. `breakdown` and `advice` may be all zeros. */
GPtrArray *conclusion_new(const struct run *run, const struct breakdown *breakdown,
                          const struct advice *advice);

#endif
