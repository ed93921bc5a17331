/* Closes a thread's block: fixes its clock, emits it, folds it into the totals, and carries on the calls in
 * progress. */
#include "core/record/block.h"

#include "core/record/emit.h"
#include "core/record/handler_calls.h"
#include "core/record/process.h"
#include "iprof/clock.h"
#include "iprof/fold.h"

static void start_block(struct thread *thread, struct iprof_anchor anchor)
{
    struct iprof_workspace *block = thread->workspace;
    atomic_store_explicit(&block->used, 0, memory_order_release);
    IPROF_ORDER_STORES();
    block->start_ticks = anchor.ticks;
    block->clock = (struct iprof_block_clock){.start_ns = anchor.ns};
    atomic_store_explicit(&block->number, (uint32_t)thread->shared->commit, memory_order_release);
}

void block_open(struct thread *thread)
{
    thread->workspace->thread = thread->id;
    start_block(thread, iprof_anchor_now(this_process.use_cycle_counter));
}

/* The calls in progress will end in a later block. Saves in their frames what they need from this one: their
 * start, and the time of the calls nested in them. */
static void carry_frames_over(struct thread *thread)
{
    struct iprof_workspace *block = thread->workspace;
    uint32_t depth = block->depth;
    uint32_t used = block->used;
    for (uint32_t i = 0; i < depth; i++) {
        block->frames[i].start_ns = iprof_frame_start_ns(block, i);
        if (block->frames[i].call / IPROF_BLOCK_SLOTS == block->number)
            block->frames[i].nested_ns = 0;
    }

    for (uint32_t slot = 0; slot < used; slot++) {
        struct iprof_record record = block->records[slot];
        struct iprof_late_end ended = {.call = iprof_call_number(block->number, slot)};
        if (record.flags & IPROF_RECORD_LATE) {
            iprof_read_late_end(block->records, used, slot, &ended);
            slot += IPROF_LATE_SLOTS - 1;
        } else if (record.flags & IPROF_RECORD_DONE) {
            ended.start_ns = iprof_block_ns(block->clock, record.start);
            ended.end_ns = ended.start_ns + iprof_record_duration_ns(block->clock, &record);
        } else {
            continue;
        }
        if (ended.end_ns > thread->active_until_ns)
            thread->active_until_ns = ended.end_ns;
        if (record.depth && record.depth <= depth && ended.call > block->frames[record.depth - 1].call)
            block->frames[record.depth - 1].nested_ns += ended.end_ns - ended.start_ns;
    }
}

/* Returns the moment at which the next block starts, and in *scale that of the closed one. */
static struct iprof_anchor turn_block(struct thread *thread, uint64_t *scale)
{
    struct iprof_workspace *block = thread->workspace;
    thread->is_closing_block = true;
    IPROF_ORDER_STORES();
    struct iprof_anchor now = iprof_anchor_now(this_process.use_cycle_counter);
    if (now.ns < block->clock.start_ns)
        now.ns = block->clock.start_ns;
    *scale = block->clock.scale =
        iprof_block_scale(now.ns - block->clock.start_ns, now.ticks - block->start_ticks);
    IPROF_ORDER_STORES();

    uint32_t used = block->used;
    if (used) {
        cells_prefetch(&thread->cells);
        if (block->depth)
            carry_frames_over(thread);
        /* Emitted first: if we die before the commit, the launcher emits the block again. */
        struct iprof_block event = {
            .thread = thread->id,
            .number = block->number,
            .start_ns = block->clock.start_ns,
            .scale = block->clock.scale,
            .slots = {(const uint64_t *)block->records, used * 2},
        };
        emit_detail(IPROF_EVENT_block, &event, sizeof event + used * sizeof *block->records);
        iprof_fold_block(block->records, used, block->clock, cells_touch, &thread->cells);
        atomic_fetch_add(&thread->shared->commit, 1);
    }
    start_block(thread, now);
    IPROF_ORDER_STORES();
    thread->is_closing_block = false;
    return now;
}

void block_close(struct thread *thread)
{
    struct guest guest = guest_enter();
    uint64_t scale;
    turn_block(thread, &scale);
    handler_calls_collect();
    guest_leave(guest);
}

void block_recover(struct thread *thread)
{
    cells_roll_back(&thread->cells);
    if (!thread->is_closing_block)
        return;
    if (thread->workspace->number != (uint32_t)thread->shared->commit)
        block_open(thread);
    block_close(thread);
}

/* The block has just been turned, so there is room. */
static void add_late_end(struct thread *thread, uint64_t end_ns, int32_t status, unsigned flags)
{
    struct iprof_workspace *block = thread->workspace;
    uint32_t depth = block->depth - 1;
    const struct iprof_shared_frame *frame = &block->frames[depth];
    if (end_ns < thread->active_until_ns)
        end_ns = thread->active_until_ns;
    struct iprof_late_end late = {
        .call = frame->call,
        .start_ns = frame->start_ns,
        .end_ns = end_ns > frame->start_ns ? end_ns : frame->start_ns,
        .nested_ns = frame->nested_ns,
    };
    block->records[0] = (struct iprof_record){
        .function = frame->function,
        .depth = depth,
        .flags = flags | IPROF_RECORD_LATE,
        .caller = frame->caller,
        .status = status,
    };
    memcpy(&block->records[1], &late, sizeof late);
    atomic_store_explicit(&block->depth, depth, memory_order_release);
    atomic_store_explicit(&block->used, IPROF_LATE_SLOTS, memory_order_release);
}

void block_end_late(struct thread *thread, uint64_t end_ticks, int32_t status, unsigned flags)
{
    struct guest guest = guest_enter();
    uint64_t scale;
    struct iprof_anchor now = turn_block(thread, &scale);
    /* Counted back from the anchor just taken, so the length of the call adds no error. */
    uint64_t ticks_ago = now.ticks > end_ticks ? now.ticks - end_ticks : 0;
    add_late_end(thread, now.ns - iprof_block_ns((struct iprof_block_clock){0, scale}, ticks_ago), status,
                 flags);
    handler_calls_collect();
    guest_leave(guest);
}

void block_abandon_call(struct thread *thread)
{
    block_close(thread);
    add_late_end(thread, 0, 0, IPROF_RECORD_DONE | IPROF_RECORD_ABANDONED);
}
