/* The switch is the whole process's, so launching threads count themselves in before they rely on it.
 *
 * The callbacks stay on. Switching those too saves nothing, and loses records when several threads launch. */
#include "record_switch.h"

/* Switching costs about as much as the records of ten launches. */
#define LINGER_NS 100000

static const CUpti_ActivityKind kinds[] = {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY,
                                           CUPTI_ACTIVITY_KIND_MEMCPY2, CUPTI_ACTIVITY_KIND_MEMSET};
#define KINDS (sizeof kinds / sizeof *kinds)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool is_started;
static _Atomic bool is_on;
static _Atomic unsigned holders;
static _Atomic uint64_t held_ns;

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

void switch_hold(uint64_t now_ns)
{
    atomic_store_explicit(&held_ns, now_ns, memory_order_relaxed);
    holders++;
    if (likely(is_on))
        return;
    pthread_mutex_lock(&lock);
    if (is_started && !is_on)
        turn_on(); /* if that fails, the launch is reported as never seen */
    pthread_mutex_unlock(&lock);
}

void switch_release(void)
{
    holders--;
}

void switch_rest(uint64_t now_ns)
{
    if (likely(!is_on) || holders || now_ns < held_ns + LINGER_NS || pthread_mutex_trylock(&lock) != 0)
        return;
    /* A holder counts itself and then reads `is_on`, so one of us sees the other. */
    if (atomic_exchange(&is_on, false)) {
        if (holders)
            is_on = true;
        else
            turn_off();
    }
    pthread_mutex_unlock(&lock);
}
