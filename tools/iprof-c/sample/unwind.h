/* Unwinds a thread of another process from its registers and a copy of the top of its stack. */
#ifndef SAMPLE_UNWIND_H
#define SAMPLE_UNWIND_H

#include "iprof/native_frame.h"
#include "sample/code_map.h"

#define UNWIND_STACK_BYTES (32u << 10)
#define UNWIND_MAX_FRAMES 128

/* Registers go by their DWARF numbers. */
#if defined(__x86_64__)
enum {
    UNWIND_FP = 6,
    UNWIND_SP = 7,
    UNWIND_PC = 16,
    UNWIND_REGISTERS
};
#else
enum {
    UNWIND_FP = 29,
    UNWIND_SP = 31,
    UNWIND_PC = 32,
    UNWIND_REGISTERS
};
#endif

struct thread_state {
    uint64_t registers[UNWIND_REGISTERS];
    uint64_t known;             /* a bit for each */
    const unsigned char *stack; /* from the stack pointer up */
    size_t stack_bytes;
};

struct unwound_frame {
    struct code_file *file;
    uint64_t file_address; /* inside the instruction that was running, or making a call */
    uint64_t stack_pointer;
};

/* Stores at most UNWIND_MAX_FRAMES, innermost first, and returns how many. */
unsigned unwind(const GArray *map, pid_t pid, const struct thread_state *thread,
                struct unwound_frame *frames);

/* Takes the state of a thread that is blocked from /proc, without disturbing it. `stack` is room for
 * UNWIND_STACK_BYTES. False if it is running, or may not be looked at. */
bool unwind_read_blocked(pid_t pid, pid_t tid, unsigned char *stack, struct thread_state *thread);

#endif
