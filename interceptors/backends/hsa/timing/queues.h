/* The program's AQL queues. Each is an intercept queue: ROCr shows us every packet, then writes what we give
 * it to the queue that the GPU reads. */
#ifndef HSA_TIMING_QUEUES_H
#define HSA_TIMING_QUEUES_H

#include "agents.h"
#include "core/guest/map.h"
#include "hardware/counters.h"
#include "submitter.h"
#include "timing/collector.h"
#include "timing/pacing.h"
#include "timing/window.h"

/* Who reserved a packet's slot. */
struct reservation {
    _Atomic uint64_t end; /* the packet's index + 1; stored last */
    uint64_t intent_id;
    struct intent intent;
};

#define CHARGED_THREADS 64

struct queue {
    hsa_queue_t *handle;
    struct gpu *gpu;
    uint32_t number;
    bool has_doorbell_id; /* only under --pc-sampling */
    uint32_t doorbell_id;
    unsigned creator; /* a caller: the program, or an API's runtime */
    struct pending_list *pending_list;
    struct pacing pacing;
    struct window *window; /* NULL before ROCm 7 */
    struct queue *next;

    /* The handler's. The batch is the range of packets that ROCr last took from the program's ring. */
    _Atomic uint64_t batch_start, batch_end;
    uint64_t unmatched; /* the first of them that may still reach us */
    void *rewritten;    /* room for `rewritten_capacity` packets */
    uint64_t rewritten_capacity;
    uint64_t charged[CHARGED_THREADS]; /* by thread, the latest intent whose bytes went to a kernel */
    uint64_t reservation_count;        /* a power of two */
    struct reservation reservations[];
};

/* NULL if its packets are not timed. */
struct queue *queue_of(const hsa_queue_t *handle);

/* During OnLoad() and OnUnload(). */
void queues_load(void);
void queues_unload(void);

/* Before an hsa_shut_down() that seems to be the last: gives back the queues that only we still hold. */
void queues_trim(void);

/* For the other ways to get a queue. Asking whether they are timed also tells the wrapper that its call was
 * seen. */
bool queues_are_timed(hsa_agent_t agent);
extern bool queues_come_from_a_tool; /* one that was loaded before us */
queue_creator queue_create;
hsa_status_t queue_destroy(hsa_queue_t *handle);
/* Adds our handler to a queue that another tool made. */
void queue_join(hsa_agent_t agent, hsa_queue_t *handle);
void queue_warn_untimed(void);

/* descriptor_queues.c and counted_queues.c: parts of the functions above. */

void descriptor_queues_load(void);
void counted_queues_load(void);
void counted_queues_trim(void);
void counted_queues_unload(void);
/* False if it is no counted queue of ours. */
bool counted_queue_release(const hsa_queue_t *handle, hsa_status_t *status);

/* reservations.c */

/* During OnLoad(). */
void reservations_load(void);

/* In the packet handler: NULL if the slot was reserved in a way that we cannot see. */
const struct reservation *reservation_of(const struct queue *queue, uint64_t index);

/* The write index, as the program knows it. */
uint64_t reservations_end(const struct queue *queue);

/* packets.c */

/* How many packets a dispatch can become: when it is timed, and when it is also counted. */
#define TIMED_REWRITE 2
#define MAX_REWRITE (COUNTER_SLOT_PACKETS_BEFORE + TIMED_REWRITE + COUNTER_SLOT_PACKETS_AFTER)

/* The packet_handler of every queue, whose `data` is the struct queue. It runs under the queue's lock in
 * ROCr, on whichever thread rang the doorbell, or on ROCr's own or ours when there was a backlog. */
void packets_handle(const void *packets, uint64_t count, uint64_t index, void *data, packet_writer write);

/* A second handler, which runs before that of a tool that came after us, and changes nothing. It sees how
 * many packets ROCr really took. */
void packets_count(const void *packets, uint64_t count, uint64_t index, void *data, packet_writer write);

/* Makes sure that `count` packets can be rewritten at once. False when out of memory. */
bool packets_make_room(struct queue *queue, uint64_t count);

/* Whether the program has finished writing the packet with that index. */
bool packet_is_written(const struct queue *queue, uint64_t index);

#endif
