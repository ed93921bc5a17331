/* The CPU time of a run by function. */
#ifndef REPORT_CPU_CPU_FUNCTIONS_H
#define REPORT_CPU_CPU_FUNCTIONS_H

#include "model/stacks.h"

struct cpu_function {
    /* One of its frames, or NULL for the samples without a stack. The functions of a module that have no name
     * count as one. */
    const struct stack_frame *frame;
    uint64_t self_ns;            /* as the innermost frame */
    uint64_t total_ns;           /* anywhere in the stack, once for each */
    uint64_t site_ns;            /* as the innermost frame that is the user's */
    uint64_t waiting_ns;         /* likewise, with the thread blocked */
    const struct stack *counted; /* the last stack that total_ns includes */
};

/* An array of struct cpu_function, by the larger of self_ns and site_ns. So a function of the user's that
 * spends its time in a library stands beside that library's. */
GPtrArray *cpu_functions_new(struct run *run);

#endif
