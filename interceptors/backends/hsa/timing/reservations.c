/* A packet's handler may run on another producer's thread, so it cannot ask that thread what it is doing. But
 * a producer reserves its slot itself, by moving the write index: that is when we note who it is. */
#include "timing/queues.h"

static void note(const hsa_queue_t *handle, uint64_t first, uint64_t end)
{
    struct queue *queue = queue_of(handle);
    if (!queue || !device_is_timed())
        return;
    struct intent intent = intent_now(queue->creator);
    /* A note that the handler has yet to read is not overwritten. */
    uint64_t limit = atomic_load_explicit(&queue->handled, memory_order_acquire) + queue->reservation_count;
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

#define NOTE_add(function)                                                     \
    static uint64_t note_##function(const hsa_queue_t *handle, uint64_t count) \
    {                                                                          \
        uint64_t first = rocr.function(handle, count);                         \
        note(handle, first, first + count);                                    \
        return first;                                                          \
    }

#define NOTE_cas(function)                                                                      \
    static uint64_t note_##function(const hsa_queue_t *handle, uint64_t expected, uint64_t end) \
    {                                                                                           \
        uint64_t first = rocr.function(handle, expected, end);                                  \
        if (first == expected)                                                                  \
            note(handle, first, end);                                                           \
        return first;                                                                           \
    }

/* Only a queue's single producer stores the index, perhaps after writing the packets. */
#define NOTE_store(function)                                                \
    static void note_##function(const hsa_queue_t *handle, uint64_t end)    \
    {                                                                       \
        note(handle, rocr.hsa_queue_load_write_index_relaxed(handle), end); \
        rocr.function(handle, end);                                         \
    }

/* clang-format off */
#define MOVES(F) \
    F(add, scacq_screl) F(add, scacquire) F(add, relaxed) F(add, screlease) \
    F(cas, scacq_screl) F(cas, scacquire) F(cas, relaxed) F(cas, screlease) \
    F(store, relaxed) F(store, screlease)
/* clang-format on */

#define DEFINE_MOVE(how, order) NOTE_##how(hsa_queue_##how##_write_index_##order)
MOVES(DEFINE_MOVE)

void reservations_load(void)
{
#define REPLACE_MOVE(how, order) \
    ROCR_REPLACE(hsa_queue_##how##_write_index_##order, note_hsa_queue_##how##_write_index_##order);
    MOVES(REPLACE_MOVE)
}
