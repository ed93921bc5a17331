/* The true write index of an intercept queue, and the part of it that ROCr is shown. See window.h for why. */
#include "timing/window.h"

#include <hsa/amd_hsa_queue.h>
#include <semaphore.h>

#include "core/guest/pool.h"

struct window {
    struct pool_item item;
    hsa_queue_t *queue;
    uint32_t length;
    bool is_open; /* under ring_lock */
    _Atomic bool needs_ring;
    _Atomic uint64_t write_index; /* as the program knows it */
    _Atomic uint64_t end;         /* ROCr may see the packets before this one */
};

static struct pool windows = {.item_bytes = sizeof(struct window)};
static pthread_mutex_t ring_lock = PTHREAD_MUTEX_INITIALIZER;
static sem_t ring_wanted;

static enum {
    THREAD_UNTRIED,
    THREAD_RUNS,
    THREAD_FAILED
} _Atomic thread_state;

static _Atomic uint64_t *shown_index(const struct window *window)
{
    return (_Atomic uint64_t *)&((amd_queue_t *)window->queue)->write_dispatch_id;
}

static uint64_t end_of_window(const struct window *window, uint64_t start)
{
    uint64_t ring_end = (start | (window->queue->size - 1)) + 1;
    return ring_end < start + window->length ? ring_end : start + window->length;
}

static void raise_to(_Atomic uint64_t *index, uint64_t value)
{
    for (uint64_t old = *index; old < value && !atomic_compare_exchange_weak(index, &old, value);)
        ;
}

/* A producer changes the index and then reads the window's end; the handler does the opposite. So one of them
 * sees what the other did. */
static void show(struct window *window, uint64_t write_index)
{
    uint64_t end = window->end;
    raise_to(shown_index(window), write_index < end ? write_index : end);
}

/* A producer may move ROCr's index in memory, without calling any function. */
static void catch_up(struct window *window)
{
    raise_to(&window->write_index, *shown_index(window));
}

uint64_t window_load(struct window *window)
{
    catch_up(window);
    return window->write_index;
}

uint64_t window_add(struct window *window, uint64_t count)
{
    catch_up(window);
    uint64_t old = atomic_fetch_add(&window->write_index, count);
    show(window, old + count);
    return old;
}

uint64_t window_compare_and_swap(struct window *window, uint64_t expected, uint64_t value)
{
    catch_up(window);
    if (atomic_compare_exchange_strong(&window->write_index, &expected, value))
        show(window, value);
    return expected;
}

void window_store(struct window *window, uint64_t value)
{
    window->write_index = value;
    if (*shown_index(window) > value)
        *shown_index(window) = value;
    show(window, value);
}

/* ROCr ignores the value, but it may pass through a signal on which a decrement of 0 would give ROCr's idle
 * value. */
static void ring(const struct window *window)
{
    rocr.hsa_signal_store_screlease(window->queue->doorbell_signal, 1);
}

static void *keep_ringing(void *unused)
{
    (void)unused;
    guest_enter();
    for (;;) {
        sem_wait(&ring_wanted);
        pthread_mutex_lock(&ring_lock);
        for (uint32_t number = 1; number <= windows.count; number++) {
            struct window *window = pool_item(&windows, number);
            if (window->is_open && atomic_exchange(&window->needs_ring, false))
                ring(window);
        }
        pthread_mutex_unlock(&ring_lock);
    }
    return NULL;
}

static bool has_thread(void)
{
    if (thread_state == THREAD_UNTRIED) {
        guest_lock();
        if (thread_state == THREAD_UNTRIED) {
            sem_init(&ring_wanted, 0, 0);
            thread_state =
                guest_start_thread("iprof-doorbell", keep_ringing, NULL) ? THREAD_RUNS : THREAD_FAILED;
        }
        guest_unlock();
    }
    return thread_state == THREAD_RUNS;
}

void window_move(struct window *window, uint64_t index)
{
    uint64_t old_end = atomic_exchange(&window->end, end_of_window(window, index));
    uint64_t write_index = window->write_index;
    show(window, write_index);
    if (likely(write_index <= old_end || window->end == old_end))
        return;
    /* A handler may ring too. But ROCr then waits for its event thread, which the program's callbacks can
     * hold up, and some builds complain on the program's stderr. */
    if (!has_thread())
        ring(window);
    else if (!atomic_exchange(&window->needs_ring, true))
        sem_post(&ring_wanted);
}

static void set_open(struct window *window, bool is_open)
{
    pthread_mutex_lock(&ring_lock);
    window->is_open = is_open;
    pthread_mutex_unlock(&ring_lock);
}

struct window *window_open(hsa_queue_t *queue, uint32_t length)
{
    struct window *window = pool_take(&windows);
    if (!window)
        return NULL;
    window->queue = queue;
    window->length = length;
    window->needs_ring = false;
    window->write_index = *shown_index(window);
    window->end = end_of_window(window, window->write_index);
    set_open(window, true);
    return window;
}

void window_close(struct window *window)
{
    set_open(window, false);
}

void window_free(struct window *window)
{
    pool_give(&windows, window);
}

void windows_forget(void)
{
    ring_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    windows = (struct pool){.item_bytes = sizeof(struct window)};
    thread_state = THREAD_UNTRIED;
}
