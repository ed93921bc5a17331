/* Keeps, for each hardware queue, the times at which its kernels ceased and began again to be recorded. */
#include "hardware/pc_pauses.h"

#include <stdlib.h>

#include "core/record/definitions.h"

#define BARRIER_HEADER \
    (HSA_PACKET_TYPE_BARRIER_AND << HSA_PACKET_HEADER_TYPE | 1 << HSA_PACKET_HEADER_BARRIER)

/* Samples arrive late, so this outlasts its queue, and the next with that doorbell carries it on. */
struct pc_pauses {
    struct pool_item item;
    bool is_paused; /* the packet handler's: at the end of the queue */

    /* Under the collector's lock. */
    struct submitted_op *oldest, *newest; /* barriers that the GPU has yet to be seen passing */
    uint64_t *switches;                   /* when it passed the others, in order: the first began a pause */
    size_t passed, submitted, capacity;
};

static struct pool all_pauses = {.item_bytes = sizeof(struct pc_pauses)};
static struct map by_doorbell;

static uint64_t key_of(uint32_t device, uint32_t doorbell_id)
{
    return (uint64_t)device << 32 | (doorbell_id + 1);
}

/* With `last_chance`, a barrier that is still waiting counts as passed now. Its signal is never used again.
 */
static void read_barriers(struct pc_pauses *pauses, bool last_chance)
{
    for (struct submitted_op *barrier; (barrier = pauses->oldest);) {
        bool has_passed = signal_value(barrier->signal) < 1;
        if (!has_passed && !last_chance)
            return;
        hsa_amd_profiling_dispatch_time_t time = {0};
        if (!has_passed || rocr.hsa_amd_profiling_get_dispatch_time(barrier->agent, barrier->signal, &time) !=
                               HSA_STATUS_SUCCESS)
            rocr.hsa_system_get_info(HSA_SYSTEM_INFO_TIMESTAMP, &time.end);
        pauses->switches[pauses->passed++] = time.end;
        pauses->oldest = barrier->next;
        if (has_passed)
            operation_release(barrier);
    }
}

static bool make_room(struct pc_pauses *pauses)
{
    if (pauses->submitted < pauses->capacity)
        return true;
    size_t capacity = pauses->capacity ? 2 * pauses->capacity : 64;
    uint64_t *larger = reallocarray(pauses->switches, capacity, sizeof *larger);
    if (!larger)
        return false;
    pauses->switches = larger;
    pauses->capacity = capacity;
    return true;
}

/* NULL when out of memory. */
static struct submitted_op *add_barrier(struct pc_pauses *pauses, hsa_agent_t agent)
{
    collector_lock();
    read_barriers(pauses, false);
    struct submitted_op *barrier = make_room(pauses) ? operation_take(ROUTE_DISPATCH) : NULL;
    if (barrier) {
        barrier->agent = agent;
        barrier->next = NULL;
        *(pauses->oldest ? &pauses->newest->next : &pauses->oldest) = barrier;
        pauses->newest = barrier;
        pauses->submitted++;
    }
    collector_unlock();
    return barrier;
}

/* NULL if it has never been paused. */
static struct pc_pauses *pauses_of(const struct queue *queue)
{
    return queue->has_doorbell_id ? map_get(&by_doorbell, key_of(queue->gpu->device, queue->doorbell_id))
                                  : NULL;
}

static struct pc_pauses *add_pauses(const struct queue *queue)
{
    struct pc_pauses *pauses = queue->has_doorbell_id ? pool_take(&all_pauses) : NULL;
    return pauses && map_set(&by_doorbell, key_of(queue->gpu->device, queue->doorbell_id), pauses) ? pauses
                                                                                                   : NULL;
}

bool pc_pauses_barrier(struct queue *queue, bool is_recorded, hsa_barrier_and_packet_t *barrier)
{
    struct pc_pauses *pauses = pauses_of(queue);
    if (is_recorded == !(pauses && pauses->is_paused))
        return false;
    if (!pauses)
        pauses = add_pauses(queue);
    const struct submitted_op *added = pauses ? add_barrier(pauses, queue->gpu->agent) : NULL;
    if (!added) {
        define_warning(IPROF_LOSS_TOTALS,
                       "--pc-sampling: the samples do not follow every pause of the recording.");
        return false;
    }
    pauses->is_paused = !is_recorded;
    *barrier = (hsa_barrier_and_packet_t){.header = BARRIER_HEADER, .completion_signal = added->signal};
    return true;
}

bool pc_pauses_hide(uint32_t device, uint32_t doorbell_id, uint64_t ticks)
{
    struct pc_pauses *pauses = map_get(&by_doorbell, key_of(device, doorbell_id));
    if (likely(!pauses))
        return false;
    collector_lock();
    read_barriers(pauses, false);
    size_t earlier = 0;
    for (size_t end = pauses->passed; earlier < end;) {
        size_t middle = earlier + (end - earlier) / 2;
        if (pauses->switches[middle] <= ticks)
            earlier = middle + 1;
        else
            end = middle;
    }
    collector_unlock();
    return earlier % 2;
}

static void end_barriers(struct pc_pauses *pauses)
{
    collector_lock();
    read_barriers(pauses, true);
    collector_unlock();
}

void pc_pauses_end_queue(const struct queue *queue)
{
    struct pc_pauses *pauses = pauses_of(queue);
    if (pauses)
        end_barriers(pauses);
}

void pc_pauses_end_all(void)
{
    for (uint32_t number = 1; number <= all_pauses.count; number++)
        end_barriers(pool_item(&all_pauses, number));
}
