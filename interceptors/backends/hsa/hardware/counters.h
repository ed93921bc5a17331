/* --counters. A GPU's counters count whatever runs on it, so its dispatches run one at a time, from whichever
 * queue they come: each has a slot, which waits for the slot before it. Call these inside guest_enter(). */
#ifndef HSA_HARDWARE_COUNTERS_H
#define HSA_HARDWARE_COUNTERS_H

#include "hardware/aqlprofile.h"
#include "timing/kernels.h"
#include "timing/timestamps.h"

struct queue;

#define COUNTER_SLOT_PACKETS_BEFORE 2
#define COUNTER_SLOT_PACKETS_AFTER COUNTER_BUFFER_STOP_PACKETS

/* What goes around a dispatch, which must itself have the barrier bit. */
struct counter_slot_packets {
    hsa_barrier_and_packet_t before[COUNTER_SLOT_PACKETS_BEFORE], after[COUNTER_SLOT_PACKETS_AFTER];
    unsigned before_count, after_count;
};

/* During OnLoad(), after agents_load(), and during OnUnload(), after collector_unload(). They set and clear
 * the `counting` of each GPU. */
void counters_load(void);
void counters_unload(void);

/* Destroys the signals of each GPU that has nothing in flight. New ones are made if they are needed again. */
void counters_trim(void);

/* In the packet handler, for a GPU that has a `counting`: gives a dispatch the next slot. With an `operation`
 * that is not in a pending list yet, it is also counted, as a launch of `kernel`. May wait for the GPU to
 * catch up. False if there is no memory. */
bool counter_slot_take(const struct queue *queue, struct submitted_op *operation, const struct kernel *kernel,
                       struct counter_slot_packets *packets);

/* Once the queue is destroyed and its pending list closed: ends the slots that it will never finish, for
 * which every later kernel would wait. */
void counter_slots_cancel(const struct queue *queue);

/* Whether the values are ready. */
bool counter_slot_is_over(const struct counter_slot *counter_slot);

/* Under the collector's lock, once for each operation that has a slot. Without `interval`, or before the slot
 * is over, nothing is recorded. */
void counter_slot_record(struct counter_slot *counter_slot, const struct submission *submission,
                         const struct interval *interval);

#endif
