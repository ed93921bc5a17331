/* What happened when: the backend-neutral records that outputs get from the ordering stage.
 *
 * Spans come in order of start; a parent comes before its children, and a launch before its operations. Times
 * are nanoseconds since the start of the run, on all hosts. To keep that order where two clocks disagree, a
 * start can be moved a little later; a duration is never changed. What --include, --exclude and --range leave
 * out does not come, and what crosses an edge of --from or --to is cut there.
 * A span, and the arrays and data that it points to, are valid only during the call. */
#ifndef MODEL_SPAN_H
#define MODEL_SPAN_H

#include "model/run.h"

enum span_type {
    SPAN_CALL,
    SPAN_DEVICE_OP,
    SPAN_RANGE,
    SPAN_GAUGE,
    SPAN_ALLOCATION,
    SPAN_NOTE,
    SPAN_CPU,
    SPAN_TYPE_COUNT
};

#define SPAN_BIT(type) (1u << (type))
#define SPAN_ALL (SPAN_BIT(SPAN_TYPE_COUNT) - 1)

enum span_ending {
    ENDING_SEEN,
    ENDING_ABANDONED,  /* left by longjmp, an exception or cancellation: it lasted at least this long */
    ENDING_UNFINISHED, /* open when its process ended, which is the span's end */
    ENDING_LOST,       /* the detail that held its end is missing: it lasted at least this long */
};

enum attachment_tag {
    /* Pairs of NUL-ended texts, a name and a value, which the timeline shows on the call's slice. */
    ATTACHMENT_ARGUMENTS,
    ATTACHMENT_RESULTS,
    ATTACHMENT_MESSAGE, /* not texts, but a struct iprof_message */
    ATTACHMENT_PRIVATE, /* this and above: only the output that attached it knows what it holds */
};

/* See order_attach(). */
struct attachment {
    uint32_t tag;
    uint32_t bytes;
    const void *data; /* 8-byte aligned */
};

struct launched_op {
    uint64_t id; /* span_device_op.id */
    const struct operation *operation;
    uint64_t start_ns, duration_ns;
};

/* What few calls have. */
struct call_facts {
    bool has_transfer, has_digest;
    enum iprof_direction direction;
    uint32_t transfer_flags; /* enum iprof_transfer_flags */
    uint64_t transfer_bytes;
    uint64_t digest;         /* of what it built */
    int64_t allocated_bytes; /* negative for a release */
    uint64_t address;        /* of that memory */
    enum iprof_memory memory;
    uint32_t stack; /* an id of the process, or 0 */
    uint32_t launched_count, attachment_count;
    const struct launched_op *launched; /* all of them come later */
    const struct attachment *attachments;
};

struct span_call {
    const struct function *function;
    uint64_t number;                /* unique and ascending in its thread */
    const struct call_facts *facts; /* or NULL */
    int32_t status;
    uint8_t depth;
    uint8_t caller; /* see run_caller_name() */
    bool failed;
};

/* Its `thread` is the one that launched it, or NULL. */
struct span_device_op {
    const struct operation *operation;
    const struct queue *queue;
    const struct context *context; /* or NULL */
    uint64_t id;                   /* unique in the run, from 1 */
    uint64_t dispatch;             /* counts in its process */
    uint64_t submit_ns;
    uint64_t bytes;
    uint32_t stack;
    /* The launching call, if its span was given; else NULL and zeros. */
    const struct function *launch;
    uint64_t launch_number;
    uint64_t launch_start_ns;
    uint64_t launch_id; /* launched[0].id of that call */
};

struct span_range {
    struct name *name;
    uint32_t name_id; /* in its process */
    enum iprof_range_kind kind;
    uint64_t end_call; /* IPROF_RANGE_THREAD: it holds the calls that follow, while their numbers are lower */
};

/* Its `process` is NULL for a device, or for a pid that made no traced call. */
struct span_sample {
    const struct part *part;
    uint32_t pid;                /* or 0 for a device */
    const struct device *device; /* NULL if no process defined it */
    const char *device_identity;
    struct name *name;
    double value;
};

struct span_allocation {
    const struct device *device; /* or NULL */
    enum iprof_memory memory;
    uint64_t address;
    int64_t bytes;
    uint64_t call; /* of `thread`, if there is one */
};

/* An output's own timed record: see order_note(). */
struct span_note {
    const char *track;           /* the timeline draws it on a track of this name; NULL for not at all */
    struct name *name;           /* of that slice */
    const struct device *device; /* whose group has the track; NULL for the process's */
    struct attachment attachment;
    uint64_t arrow; /* the id of an arrow that the timeline draws to or from it, or 0 */
    bool arrow_leaves;
};

/* CPU samples in a row that have one stack, evenly spaced over the span from its start on. Its `process` and
 * `thread` are NULL if they made no traced call. */
struct span_cpu {
    const struct cpu_thread *thread; /* see cpu.h */
    const struct stack *stack;       /* or NULL */
    struct name *name;               /* of the site's function, for people */
    uint64_t time_ns;                /* that the samples stand for */
    uint32_t count;                  /* at least 1 */
    uint32_t stack_id;               /* of the part */
    bool waiting;                    /* the thread was blocked */
};

struct span {
    enum span_type type;
    enum span_ending ending;
    uint64_t start_ns, end_ns; /* equal for an instant */
    const struct process *process;
    const struct thread *thread; /* never NULL for a call or a thread's range */
    union {
        struct span_call call;
        struct span_device_op op;
        struct span_range range;
        struct span_sample sample;
        struct span_allocation allocation;
        struct span_note note;
        struct span_cpu cpu;
    };
};

static inline uint64_t span_duration_ns(const struct span *span)
{
    return span->end_ns - span->start_ns;
}

#endif
