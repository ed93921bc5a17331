/* The commands of a queue whose times have yet to be read. We hold a reference to the event of each. */
#ifndef OPENCL_PENDING_H
#define OPENCL_PENDING_H

#include "core/device/device.h"
#include "generated-cl.h"

struct queue;

struct pending {
    struct command *_Atomic incoming; /* newest first; enqueuing takes no lock */
    _Atomic uint64_t count;
    _Atomic uint64_t latest_ns; /* when the latest was enqueued */
    _Atomic uint32_t first_thread;
    _Atomic bool has_many_threads; /* so our order may differ from the driver's */
    _Atomic bool is_watched;       /* by the collector */

    pthread_mutex_t lock;
    struct command *oldest, *newest;
    uint64_t flushed_ns; /* commands submitted before this have been flushed */
    uint64_t aligned_ns; /* the submission of the last command by which the clocks were aligned */
    uint64_t read_ns;    /* an earlier reading of the clock, which saves most commands their own */
    unsigned unaligned;
};

/* How a queue is searched for finished commands. All zeros is a quick look that never blocks. */
struct search {
    bool is_thorough;        /* goes on past any number of unfinished commands */
    bool is_flushed;         /* the program has just flushed the queue, or is ending */
    bool is_urgent;          /* waits for another thread's search to end, instead of leaving the work to it */
    uint64_t finished_ns;    /* commands enqueued before this are known to be complete */
    uint64_t before_ns;      /* if not 0, later commands are left alone */
    const cl_event *awaited; /* these are looked at wherever they are in the queue */
    cl_uint awaited_count;
};

/* Also empties it, in the child of a fork(). */
void pending_init(struct pending *pending);

/* Times a command that was enqueued between submission.submit_ns and now. Takes over one reference to the
 * event. */
void pending_add(struct queue *queue, cl_event event, struct submission submission);

/* Records and releases the finished commands. False if another thread was searching, and nothing was done. */
bool pending_collect(struct queue *queue, struct search search);

/* The program has made a user event fail, which may terminate any command enqueued so far. */
void pending_expect_terminations(void);

/* The event's reference count without ours. */
cl_int pending_reference_count(struct queue *queue, cl_event event, cl_uint *count);

/* collector.c */

/* Has the collector's thread look at the queue until it has no command pending. */
void collector_watch(struct queue *queue);

/* pending_collect() on every queue that has commands pending. */
void collector_search_all(struct search search);

#endif
