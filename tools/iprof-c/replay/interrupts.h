/* Lets a report that is told to end remove its unfinished files first. */
#ifndef REPLAY_INTERRUPTS_H
#define REPLAY_INTERRUPTS_H

#include <signal.h>

/* Non-zero once such a signal has come. The analysis looks at it often, and gives up. */
extern volatile sig_atomic_t interrupted;

/* Catches Ctrl-C, and the signals with which a batch system or a closed terminal ends a job. */
void interrupts_catch(void);

/* Call when the files are gone. The process then dies of the signal that came, unless that was Ctrl-C, which
 * is reported as an error. */
void interrupts_release(void);

#endif
