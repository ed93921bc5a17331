/* Keeps each caller with its own copy of a runtime that is loaded twice, and warns of what is then not
 * traced. */
#ifndef CORE_RECORD_SECOND_COPY_H
#define CORE_RECORD_SECOND_COPY_H

#include "core/link/api.h"

/* Where two copies of a runtime are loaded, as by two Python packages: the function that `caller` would reach
 * untraced. Only the first copy that was used has its functions bound, and so its hooks run. */
void *function_for_caller(struct function *function, const void *caller);

/* A look-up of `function` gave `found`. Returns what to hand to the program: the wrapper, unless that already
 * leads to another implementation. */
void *function_intercept(struct function *function, void *found) SHARED(function_intercept);

#endif
