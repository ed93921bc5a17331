/* Notes which thread and call each packet comes from. A packet's handler may run on another thread, and much
 * later. But a producer reserves its slot itself, by moving the write index: that is when we note who it is.
 */
#include "timing/queues.h"

static void note(struct queue *queue, uint64_t first, uint64_t end)
{
    struct intent intent = intent_now(queue->creator);
    /* A note that the handler has yet to read is not overwritten. */
    uint64_t limit =
        atomic_load_explicit(&queue->batch_start, memory_order_acquire) + queue->reservation_count;
    for (uint64_t index = first; index < end && index < limit; index++) {
        struct reservation *reservation = &queue->reservations[index & (queue->reservation_count - 1)];
        reservation->intent = intent;
        reservation->intent_id = this_intent.id;
        atomic_store_explicit(&reservation->end, index + 1, memory_order_release);
    }
}

const struct reservation *reservation_of(const struct queue *queue, uint64_t index)
{
    const struct reservation *reservation = &queue->reservations[index & (queue->reservation_count - 1)];
    return atomic_load_explicit(&reservation->end, memory_order_acquire) == index + 1 ? reservation : NULL;
}

uint64_t reservations_end(const struct queue *queue)
{
    return queue->window ? window_load(queue->window)
                         : rocr.hsa_queue_load_write_index_relaxed(queue->handle);
}

#define NOTE_add(function)                                                                            \
    static uint64_t note_##function(const hsa_queue_t *handle, uint64_t count)                        \
    {                                                                                                 \
        struct queue *queue = queue_of(handle);                                                       \
        uint64_t first =                                                                              \
            queue && queue->window ? window_add(queue->window, count) : rocr.function(handle, count); \
        if (queue)                                                                                    \
            note(queue, first, first + count);                                                        \
        return first;                                                                                 \
    }

#define NOTE_cas(function)                                                                              \
    static uint64_t note_##function(const hsa_queue_t *handle, uint64_t expected, uint64_t end)         \
    {                                                                                                   \
        struct queue *queue = queue_of(handle);                                                         \
        uint64_t first = queue && queue->window ? window_compare_and_swap(queue->window, expected, end) \
                                                : rocr.function(handle, expected, end);                 \
        if (queue && first == expected)                                                                 \
            note(queue, first, end);                                                                    \
        return first;                                                                                   \
    }

/* Only a queue's single producer stores the index, perhaps after writing the packets. */
#define NOTE_store(function)                                             \
    static void note_##function(const hsa_queue_t *handle, uint64_t end) \
    {                                                                    \
        struct queue *queue = queue_of(handle);                          \
        if (queue)                                                       \
            note(queue, reservations_end(queue), end);                   \
        if (queue && queue->window)                                      \
            window_store(queue->window, end);                            \
        else                                                             \
            rocr.function(handle, end);                                  \
    }

#define NOTE_load(function)                                                                 \
    static uint64_t note_##function(const hsa_queue_t *handle)                              \
    {                                                                                       \
        const struct queue *queue = queue_of(handle);                                       \
        return queue && queue->window ? window_load(queue->window) : rocr.function(handle); \
    }

/* clang-format off */
#define ACCESSES(F) \
    F(add, scacq_screl) F(add, scacquire) F(add, relaxed) F(add, screlease) \
    F(cas, scacq_screl) F(cas, scacquire) F(cas, relaxed) F(cas, screlease) \
    F(store, relaxed) F(store, screlease) F(load, relaxed) F(load, scacquire)
/* clang-format on */

#define DEFINE_ACCESS(how, order) NOTE_##how(hsa_queue_##how##_write_index_##order)
ACCESSES(DEFINE_ACCESS)

void reservations_load(void)
{
#define REPLACE_ACCESS(how, order) \
    ROCR_REPLACE(hsa_queue_##how##_write_index_##order, note_hsa_queue_##how##_write_index_##order);
    ACCESSES(REPLACE_ACCESS)
}
