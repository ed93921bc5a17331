/* The call stacks of a run that was recorded with --stacks or --cpu, as source positions. There is one table,
 * run->stacks, which outputs may look into once decoding is over. */
#ifndef MODEL_STACKS_H
#define MODEL_STACKS_H

#include "model/run.h"

enum frame_owner {
    OWNER_USER,
    OWNER_LIBRARY, /* installed code: system headers and libraries, site-packages, Python's standard library
                    */
    OWNER_GLUE,    /* says nothing of who is calling: the C library, libffi, generated code, --skip-frames */
    OWNER_INTERPRETER, /* Python's own native code, left out of a stack that has Python frames */
    OWNER_RUNTIME,     /* see `runtime` */
};

/* Texts are interned, untrusted, and "" where unknown. */
struct stack_frame {
    const char *function; /* demangled; a base name with --basenames */
    const char *name;     /* the same without return type, template arguments and parameters */
    const char *file;
    const char *module; /* "" for Python */
    const char *place;  /* for people: "solver.c:42", else "libsolver.so+0x1a2b"; never "" */
    const char *label;  /* for a sentence: "solve (solver.c:42)", else the place */
    uint64_t offset;    /* in the module's own addresses, as addr2line takes it */
    uint32_t line;      /* or 0 */
    uint8_t owner;      /* enum frame_owner */
    bool python;
    bool inlined; /* into the frame that follows */
    bool runtime; /* of the tracer, a GPU runtime or library, their headers, or a kernel's launch stub */
};

struct stack {
    const struct stack_frame *frames; /* innermost first */
    uint32_t count;
    const struct stack_frame *site;   /* the innermost that is the user's; else see site_choice.h */
    const struct stack_frame *caller; /* the innermost that is not a runtime's */
};

struct stacks;

struct stacks *stacks_new(struct run *run);
void stacks_free(struct stacks *stacks);

/* For the decoder: takes `stack` and `frame` events, and ignores the others. */
void stacks_event(struct stacks *stacks, enum iprof_event kind, const union iprof_any_event *event);

/* By the `stack` of call_facts, span_device_op or IPROF_TOTAL_SITE. NULL for 0 and for a stack that the trace
 * lacks; else it has a `site`, and lives as long as `stacks`. One hash look-up. */
const struct stack *stacks_find(struct stacks *stacks, const struct process *process, uint32_t id);

/* The same for the stacks of CPU samples, which all processes of a part share. */
const struct stack *stacks_find_sampled(struct stacks *stacks, const struct part *part, uint32_t id);

#endif
