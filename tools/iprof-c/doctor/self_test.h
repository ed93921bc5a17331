/* The last check of --doctor: records a small program of ours as a user would, and compares the report and
 * the timeline with what that program is known to do. */
#ifndef DOCTOR_SELF_TEST_H
#define DOCTOR_SELF_TEST_H

#include <stdbool.h>

#define SELF_TEST_PROGRAM "iprof-self-test"
#define SELF_TEST_RANGE "self-test range"
#define SELF_TEST_RANGES 1000

/* Returns NULL if all agree, or else what went wrong, which the caller frees. Signals must be held. */
char *self_test_run(void);

#endif
