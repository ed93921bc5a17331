#ifndef RECORD_H
#define RECORD_H

#include "options.h"

/* Runs the command under the tracer, and reports. Returns the exit status, or dies of the program's signal.
 */
int record(const struct options *options);

#endif
