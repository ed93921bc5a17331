/* What is recorded of each function, and the names that the trace needs for it. */
#ifndef CORE_GATE_H
#define CORE_GATE_H

#include "core/api.h"

/* Decides the gate of a bound function, at its first call. */
enum gate gate_of(struct function *function);

bool gate_takes_stack(const struct function *function);

/* Makes sure that the trace names a status with which a function failed. */
void gate_define_status(unsigned function, int32_t status);

#endif
