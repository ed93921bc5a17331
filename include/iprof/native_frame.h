/* What the two unwinders share: the one in the program, for --stacks, and the launcher's, for --cpu. */
#ifndef IPROF_NATIVE_FRAME_H
#define IPROF_NATIVE_FRAME_H

#include <stdbool.h>
#include <stdint.h>

struct iprof_native_frame {
    uint64_t address;       /* as a `stack` event has it */
    uint64_t stack_pointer; /* the frame's memory reaches from here up to the next one's */
    bool runs_python;       /* in _PyEval_EvalFrameDefault; needed for Python 3.9 alone */
};

/* With -X perf, Python calls each function through a few generated instructions, without unwind tables. On
 * x86-64 they take one word of stack. `code` is the eight bytes that begin two before a return address. */
static inline bool iprof_trampoline_saves_rbp(uint64_t code)
{
    return (uint32_t)code == 0xc35dd1ff; /* call *%rcx; pop %rbp; ret */
}

static inline bool iprof_is_python_trampoline(uint64_t code)
{
    /* call *%rcx; add $8, %rsp; ret */
    return code << 8 >> 8 == 0xc308c48348d1ff || iprof_trampoline_saves_rbp(code);
}

#endif
