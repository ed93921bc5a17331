/* A back end's part of the conformance suite: one cheap thing that it records, which works without a GPU and
 * in a forked child. NAME.c is built as a library that links the runtime, and with -DPROBE as a program that
 * does not. */
#ifndef SUBJECT_H
#define SUBJECT_H

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Whatever must come first. */
void subject_start(void);

/* Does the thing once. `function` is NULL, or the function to call as dlsym() gave it. False if the result is
 * wrong. */
bool subject_call(void *function);

/* With -DPROBE: whether a program that looks for the runtime by a weak reference takes it to be usable. */
bool subject_is_present(void);

#ifdef __cplusplus
}
#endif

#endif
