/* The hand-written part of the runtime's wrappers. There is little, since the driver's hooks see all its
 * work. */
#ifndef CUDART_HOOKS_H
#define CUDART_HOOKS_H

#include "core/record/call.h"
#include "prototypes.h"

struct cudart_start {
    cudaError_t result;
};
void cudart_start_after(struct call *call, struct cudart_start *facts);

struct cudart_switch {
    bool pauses;
};
void cudart_switch_after(struct call *call, struct cudart_switch *facts);

#endif
