/* The device's half of "Complete": every launch has its operation, and every operation its end. */
#ifndef MODEL_LAUNCH_CHECK_H
#define MODEL_LAUNCH_CHECK_H

#include "model/run.h"

/* Warns of kernels that were launched and never met, of operations that did not finish, and of runtimes that
 * are newer than any tested. Needs a linked run that still has the recorder's own totals. */
void launch_check_run(struct run *run);

#endif
