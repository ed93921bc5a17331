/* Recording a program, from the first check to the report. */
#ifndef RECORD_RECORD_H
#define RECORD_RECORD_H

#include "cli/options.h"

/* Runs the command under the tracer, and reports. Returns the exit status, or dies of the program's signal.
 */
int record(const struct options *options);

#endif
