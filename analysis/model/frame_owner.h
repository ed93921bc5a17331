/* Tells whose code a frame of a call stack is, from its file, module and function. */
#ifndef MODEL_FRAME_OWNER_H
#define MODEL_FRAME_OWNER_H

#include "model/stacks.h"

/* `frame` has its texts and `python`; its `owner` is ignored. `skipped` is the patterns of --skip-frames. */
enum frame_owner frame_owner_of(const struct stack_frame *frame, bool packaged, char *const *skipped);

/* Whether a CPU sample was taken in the tracer's own work, rather than in a call that it passed on. */
bool stack_is_in_tracer(const struct stack *stack);

#endif
