/* The inside of the ordering stage.
 *
 * - intake.c puts blocks in a spill, and what belongs to a call in `by_call`, keyed by thread and call
 * number.
 * - join.c pairs the ends of ranges, finds each operation's launch, and moves what is timed to `by_time`.
 * - cursor.c reads one thread's part of `by_call`, which is already in order of start.
 * - replay.c merges the cursors and `by_time`, and window.c cuts the result to --from and --to.
 *
 * Items hold pointers into the run, so the files mean nothing to another process. */
#ifndef ORDER_STAGE_H
#define ORDER_STAGE_H

#include "iprof/block.h"
#include "order/block_codec.h"
#include "order/order.h"
#include "order/sorter.h"

enum item_tag {
    /* In `by_call`. The first two precede a call's record, and the others complete it. */
    ITEM_BLOCK,        /* struct block_place */
    ITEM_THREAD_RANGE, /* struct span */
    ITEM_LATE_END,     /* struct late_end */
    ITEM_UNFINISHED,   /* struct iprof_unfinished, and so on */
    ITEM_TRANSFER,
    ITEM_ALLOCATED,
    ITEM_BUILD,
    ITEM_STACK,
    ITEM_DEVICE_OP,
    /* In `loose`, which is keyed by process and, for ranges, id. */
    ITEM_RANGE_BEGIN,
    ITEM_RANGE_END,
    ITEM_MARK,
    ITEM_LONE_OP,
    ITEM_ALLOCATION,
    ITEM_SAMPLE,
    ITEM_CPU_SAMPLES,
    ITEM_NOTE, /* struct span, then its attachment's data: as is every item of `by_time` */
    /* In `by_call`, plus an enum attachment_tag. */
    ITEM_ATTACHMENT,
};

#define MAX_CALL_NUMBER (((uint64_t)UINT32_MAX + 1) * IPROF_BLOCK_SLOTS)

static inline uint64_t call_key(uint64_t call, uint32_t tag)
{
    return MIN(call, MAX_CALL_NUMBER) << 2 | MIN(tag, ITEM_LATE_END);
}

static inline uint64_t item_call(const struct item *item)
{
    return item->minor >> 2;
}

struct block_place {
    uint64_t offset;
    uint32_t bytes; /* from block_encode() */
    uint16_t slots;
    bool has_late_ends;
    struct iprof_block_clock clock;
};

struct late_end {
    struct iprof_record record;
    struct iprof_late_end end;
};

/* A thread's items in `by_call`. */
struct thread_items {
    const struct thread *thread;
    uint64_t offset, end;
    uint64_t first_op;  /* the id of its first ITEM_DEVICE_OP; the others count on */
    uint64_t start_ns;  /* none of its spans starts earlier */
    uint64_t latest_ns; /* the last that its blocks tell of */
};

struct order {
    struct run *run;
    order_progress *progress;
    void *progress_data;
    int failure;
    struct spill blocks;
    struct sorter by_call, loose, by_time;
    GArray *all_thread_items; /* struct thread_items, by start */
    GArray *latest_ns;        /* by thread index, on the host's clock */
    uint64_t counts[SPAN_TYPE_COUNT];
    const struct function *functions[4096]; /* see order_function() */
};

/* run_function() without hashing, nearly always. */
static inline const struct function *order_function(struct order *order, struct process *process, uint32_t id)
{
    const struct function **cached = &order->functions[(id + process->index * 389) % 4096];
    if (G_UNLIKELY(!*cached || (*cached)->id != id || (*cached)->process != process))
        *cached = run_function(order->run, process, id);
    return *cached;
}

/* Whether the options leave this operation in. */
bool order_shows_op(struct order *order, struct process *process, const struct iprof_device_op *op);

/* Takes the ITEM_BLOCK at the reader and any copies of it, and returns the fullest. */
struct block_place order_take_block(struct item_reader *reader);

/* Reads a block, and marks every slot that holds no call of its own as IPROF_RECORD_LATE. */
bool order_read_block(const struct order *order, const struct block_place *place,
                      struct iprof_record *records);

/* Sets the run's from_ns and to_ns, once its first and last kernels are known. */
void window_find(struct run *run);

/* Cuts a span to that window. False if it lies outside. */
bool window_cut(const struct run *run, struct span *span);

/* Explains why the stage stopped, and returns false. */
bool order_fail(const struct order *order, GError **error);

#endif
