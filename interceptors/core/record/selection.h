/* What is recorded of each function, and the names that the trace needs for it. */
#ifndef CORE_RECORD_SELECTION_H
#define CORE_RECORD_SELECTION_H

#include "core/link/api.h"
#include "core/record/process.h"

enum gate gate_decide(struct function *function);

/* The gate of a bound function, which is decided at its first call. */
static inline enum gate gate_of(struct function *function)
{
    enum gate gate = atomic_load_explicit(&function->gate, memory_order_acquire);
    return likely(gate != GATE_UNDECIDED) ? gate : gate_decide(function);
}

static inline bool gate_takes_stack(const struct function *function)
{
    return process_records(IPROF_RECORD_STACKS) && iprof_class_has(function->class_, IPROF_IS_WORK);
}

/* Makes sure that the trace names a status with which a function failed. */
void gate_define_status(unsigned function, int32_t status);

#endif
