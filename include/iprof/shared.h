/* The node-local memory that the traced processes share with their launcher. It lasts for one run of one
 * build, and is no part of the trace format.
 *
 * The launcher makes a private directory, named in IPROF_SHARED_VARIABLE, with the file IPROF_CONTROL_FILE.
 * Each process adds IPROF_PROCESS_PREFIX<number> at its first traced call. A process can be killed between
 * any two stores, so everything here is valid after each of them. */
#ifndef IPROF_SHARED_H
#define IPROF_SHARED_H

#include <stdatomic.h>

#include "iprof/block.h"
#include "iprof/totals.h"

#define IPROF_SHARED_VARIABLE "IPROF_C_SHARED"
#define IPROF_CONTROL_FILE "control"
#define IPROF_PROCESS_PREFIX "process-"
#define IPROF_SHARED_MAGIC 0x31632d666f727069 /* "iprof-c1" */

/* Earlier stores are seen before later ones. x86 keeps their order, so only the compiler has to. */
#if defined(__x86_64__)
#define IPROF_ORDER_STORES() atomic_signal_fence(memory_order_seq_cst)
#else
#define IPROF_ORDER_STORES() atomic_thread_fence(memory_order_release)
#endif

enum iprof_mode {
    IPROF_MODE_DEFAULT,
    IPROF_MODE_FULL,
    IPROF_MODE_MINIMAL
};

/* The launcher and the program can both switch recording; the later request, which is the larger, holds. */
static inline uint64_t iprof_switch(uint64_t now_ns, bool paused)
{
    return now_ns << 1 | paused;
}

/* The trace lists a part's and a process's switches, up to this many each, as properties named "switch". */
#define IPROF_MAX_SWITCHES 1024

/* A process that is about to abort its job says so, and wakes the launcher with SIGCHLD. The job's launcher
 * may then kill ours and close its streams at once, so that is the last chance to tell the user where the run
 * is. */
enum iprof_job_abort {
    IPROF_ABORT_NONE,
    IPROF_ABORT_ANNOUNCED,
    IPROF_ABORT_TOLD
};

struct iprof_control {
    uint64_t magic;
    uint64_t part;              /* see events.h */
    uint32_t flags;             /* enum iprof_flags */
    uint32_t mode;              /* enum iprof_mode */
    uint32_t apis;              /* bit n: API n is recorded. Others may be preloaded, to time the device. */
    uint32_t use_cycle_counter; /* else ticks are CLOCK_MONOTONIC nanoseconds */
    uint32_t max_event_bytes;   /* the largest event that fits a sub-buffer */
    uint32_t blocking_ms;       /* the channel's blocking timeout */
    uint64_t budget_bytes;
    int32_t launcher_pid;
    _Atomic uint64_t switched; /* iprof_switch() */
    _Atomic uint32_t closed;   /* the run has been collected: survivors record nothing more */

    _Atomic uint32_t switch_count; /* may run past the end of `switches` */
    uint64_t switches[IPROF_MAX_SWITCHES];

    /* Written by the processes. */
    _Alignas(64) _Atomic uint64_t spent_bytes;
    _Atomic uint64_t detail_end_ns;  /* when the budget ran out */
    _Atomic uint32_t processes;      /* numbers handed out */
    _Atomic uint32_t lost_processes; /* those that could not make their file */
    _Atomic uint32_t job_abort;      /* enum iprof_job_abort */

    /* "key=value" strings, each ended by NUL, then an empty one. Keys repeat: "include" and "exclude". */
    char settings[32768];
};

/* A counter that the setting "counter-plan" asks to be averaged is recorded multiplied by this. */
#define IPROF_AVERAGE_SCALE 1024

/* In a process's file, things refer to each other by offset; 0 is none. Lists have the newest first. */
typedef uint32_t iprof_offset;

#define IPROF_PROCESS_BYTES (512u << 20) /* sparse: pages are taken as they are needed */

struct iprof_shared_process {
    uint64_t magic; /* stored last */
    uint64_t process;
    uint32_t pid;
    _Atomic uint32_t exhausted;       /* something was not recorded for lack of room */
    _Atomic uint32_t detail_stalled;  /* LTTng took nothing for a whole timeout, and was given up on */
    _Atomic iprof_offset threads;     /* struct iprof_shared_thread */
    _Atomic iprof_offset definitions; /* struct iprof_definition */
    _Atomic uint64_t exit_ns;         /* set on exit(); 0 after any other ending */
    _Atomic uint64_t lost_calls;      /* of threads for which there was no room */
    _Atomic uint64_t switched;        /* the process's own latest iprof_switch(), for the CPU sampler */
};

/* An event's struct, with offsets from `event` in place of its pointers, and then what they point to. */
struct iprof_definition {
    iprof_offset next;
    uint32_t kind; /* enum iprof_event */
    uint64_t bytes;
    uint64_t event[];
};

/* A total. A thread changes its cells in transactions: on the first touch it saves `values` in `before` and
 * then stamps the cell with the thread's `commit`, which it advances at the end. So a cell whose stamp equals
 * `commit` is half done, and `before` is what counts. */
struct iprof_cell {
    struct iprof_total_key key;
    iprof_offset next;
    _Atomic uint64_t stamp;
    uint64_t values[IPROF_TOTAL_VALUES];
    uint64_t before[IPROF_TOTAL_VALUES];
};

/* A call in progress. */
struct iprof_shared_frame {
    uint64_t call;
    const struct call *owner;  /* these two mean something only inside the process */
    const void *stack_pointer; /* of the caller; NULL if the call is not a C function's */
    uint16_t function;
    uint8_t caller;
    /* Set when the block that the call began in closes. */
    uint64_t start_ns;
    uint64_t nested_ns; /* in closed blocks */
};

/* What only a living thread needs. It goes to another thread afterwards. */
struct iprof_workspace {
    /* The open block. `records` and `used` belong to block `number`; if the thread's commit has moved on,
     * they have been folded already. */
    _Atomic uint32_t number;
    _Atomic uint32_t used;
    _Atomic uint32_t depth; /* frames in use */
    uint32_t thread;
    uint64_t start_ticks;
    struct iprof_block_clock clock; /* scale is 0 until the block closes */
    struct iprof_shared_frame frames[IPROF_MAX_DEPTH];
    struct iprof_record records[IPROF_BLOCK_SLOTS];
};

/* When the call at `depth` began. The block's scale must be known. */
static inline uint64_t iprof_frame_start_ns(const struct iprof_workspace *block, uint32_t depth)
{
    const struct iprof_shared_frame *frame = &block->frames[depth];
    if (frame->call / IPROF_BLOCK_SLOTS != block->number)
        return frame->start_ns;
    return iprof_block_ns(block->clock, block->records[frame->call % IPROF_BLOCK_SLOTS].start);
}

#define IPROF_COMMIT_STEP ((uint64_t)1 << 32)

struct iprof_shared_thread {
    iprof_offset next;
    uint32_t id;
    _Atomic iprof_offset workspace;
    _Atomic iprof_offset cells;
    _Atomic uint64_t commit; /* transactions x IPROF_COMMIT_STEP + blocks folded; starts at one step */
    _Atomic uint64_t lost_calls;
};

#endif
