/* The launcher's own signal state. It has no handlers while recording: signals are blocked, and waited for.
 */
#ifndef RECORD_SIGNALS_H
#define RECORD_SIGNALS_H

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

/* Blocks every signal, and remembers what iprof-c was started with. */
void signals_hold(void);

/* For the program: puts back the mask and the dispositions. */
void signals_restore(void);

/* For the analysis: forgets the signals that were meant for the program, and lets new ones through, except
 * those that a failed write raises. */
void signals_release(void);

/* Takes one of the held signals. Returns 0 after the timeout; UINT64_MAX is none. */
int signals_take(const sigset_t *wanted, siginfo_t *info, uint64_t timeout_ns);
bool signals_take_one(int number, uint64_t timeout_ns);

bool signals_is_termination(int number);
bool signals_wait_for_termination(uint64_t timeout_ns);

/* Does what the signal does by default: stops until continued, or dies, without a core file. */
void signals_obey(int number);

#endif
