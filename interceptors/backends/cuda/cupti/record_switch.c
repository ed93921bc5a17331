/* The switch is the whole process's. If it is flipped while another thread is inside a launch, that thread's
 * records no longer match their calls. So launching threads count themselves in, and a flip waits until none
 * is.
 *
 * The callbacks stay on: turning them off as well saves next to nothing. */
#include "record_switch.h"

#include <sched.h>

#include "iprof/clock.h"

/* Switching costs about as much as the records of ten launches. */
#define LINGER_NS 100000
/* A launch or a copy can block for long. Then the flip is put off, and others are not held up for a while. */
#define PATIENCE_NS 200000
#define RETRY_ON_NS 1000000
#define RETRY_OFF_NS 10000000

static const CUpti_ActivityKind kinds[] = {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY,
                                           CUPTI_ACTIVITY_KIND_MEMCPY2, CUPTI_ACTIVITY_KIND_MEMSET};
#define KINDS (sizeof kinds / sizeof *kinds)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool is_started;
static _Atomic bool is_on, is_switching;
static _Atomic unsigned launching;
static _Atomic uint64_t on_after_ns, off_after_ns;

static CUptiResult turn_on(void)
{
    CUptiResult result = CUPTI_SUCCESS;
    for (size_t i = 0; i < KINDS && result == CUPTI_SUCCESS; i++)
        result = cupti.cuptiActivityEnable(kinds[i]);
    is_on = true;
    return result;
}

static void turn_off(void)
{
    is_on = false;
    for (size_t i = 0; i < KINDS; i++)
        cupti.cuptiActivityDisable(kinds[i]);
}

CUptiResult switch_start(void)
{
    pthread_mutex_lock(&lock);
    is_started = true;
    CUptiResult result = turn_on();
    pthread_mutex_unlock(&lock);
    return result;
}

void switch_stop(void)
{
    pthread_mutex_lock(&lock);
    is_started = false;
    turn_off();
    pthread_mutex_unlock(&lock);
}

static bool is_due(enum switch_wish wish, uint64_t now_ns)
{
    if (wish == WISH_OFF)
        return is_on && now_ns > off_after_ns;
    return !is_on && (wish == WISH_ON_ANYWAY || now_ns > on_after_ns);
}

static bool wait_for_launches(void)
{
    for (uint64_t until_ns = iprof_now_ns() + PATIENCE_NS; launching; sched_yield())
        if (iprof_now_ns() > until_ns)
            return false;
    return true;
}

/* Under the lock. */
static void flip(enum switch_wish wish, uint64_t now_ns)
{
    is_switching = true;
    bool is_alone = wait_for_launches();
    if (wish == WISH_OFF && is_alone && !capture_is_open())
        turn_off();
    else if (wish == WISH_OFF)
        off_after_ns = now_ns + RETRY_OFF_NS;
    else if (is_alone || wish == WISH_ON_ANYWAY)
        turn_on(); /* if that fails, the launch is reported as having no time */
    else
        on_after_ns = now_ns + RETRY_ON_NS;
    is_switching = false;
}

NEVER_INLINE void enter_slowly(struct call *call, enum switch_wish wish, uint64_t now_ns)
{
    launching--;
    struct guest guest = guest_enter();
    pthread_mutex_lock(&lock);
    if (is_started && is_due(wish, now_ns))
        flip(wish, now_ns);
    launching++;
    pthread_mutex_unlock(&lock);
    guest_leave(guest);
    call_restart(call);
}

bool switch_enter(struct call *call, enum switch_wish wish, uint64_t now_ns)
{
    if (wish != WISH_OFF)
        atomic_store_explicit(&off_after_ns, now_ns + LINGER_NS, memory_order_relaxed);
    /* This thread counts itself and then reads `is_switching`, so it or the flipping thread sees the other.
     */
    launching++;
    if (unlikely(is_switching || is_due(wish, now_ns)))
        enter_slowly(call, wish, now_ns);
    return is_on;
}

void switch_leave(void)
{
    launching--;
}
