/* The call stacks of a run that was recorded with --stacks, as source positions. There is one table,
 * run->stacks, which outputs may look into once decoding is over. */
#ifndef MODEL_STACKS_H
#define MODEL_STACKS_H

#include "model/run.h"

/* Texts are interned, untrusted, and "" where unknown. */
struct stack_frame {
    const char *function; /* demangled; a base name with --basenames */
    const char *file;
    uint32_t line; /* or 0 */
    const char *module;
    uint64_t offset;   /* in the module's own addresses, as addr2line takes it */
    bool inlined;      /* into the frame that follows */
    bool runtime;      /* of the tracer, a GPU runtime or library, their headers, or a kernel's launch stub */
    const char *place; /* for people: "solver.c:42", else "libsolver.so+0x1a2b"; never "" */
};

struct stack {
    const struct stack_frame *frames; /* innermost first */
    uint32_t count;
    const struct stack_frame *site; /* the innermost of them that is the program's own */
};

struct stacks;

struct stacks *stacks_new(struct run *run);
void stacks_free(struct stacks *stacks);

/* For the decoder: takes a `stack` or a `frame` event. */
void stacks_event(struct stacks *stacks, enum iprof_event kind, const union iprof_any_event *event);

/* By the `stack` of call_facts, span_device_op or IPROF_TOTAL_SITE. NULL for 0 and for a stack that the trace
 * lacks; else it has a `site`, and lives as long as `stacks`. One hash look-up. */
const struct stack *stacks_find(struct stacks *stacks, const struct process *process, uint32_t id);

#endif
