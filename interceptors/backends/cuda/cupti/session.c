/* Starts and stops the timing, and collects its records on a thread of our own. */
#include "session.h"

#include <inttypes.h>
#include <semaphore.h>
#include <stdio.h>
#include <unistd.h>

#include "buffers.h"
#include "call_log.h"
#include "callbacks.h"
#include "client.h"
#include "core/guest/forks.h"
#include "core/link/linker.h"
#include "core/record/definitions.h"
#include "in_flight.h"
#include "iprof/clock.h"
#include "page_faults.h"
#include "record_switch.h"

/* CUPTI delivers records only when asked, and those that it holds are lost if the process is killed. */
#define COLLECT_EVERY_MS 30
/* How long a program that wants CUPTI, or ends by _exit(), is kept waiting for work in flight. */
#define LEND_PATIENCE_MS 500
#define QUICK_EXIT_PATIENCE_MS 500
#define LINKER_WAIT_MS 2000
#define NS_PER_MS 1000000
#define MAX_GAPS 64 /* listed in the trace; the last one then lasts to the end */

enum state {
    UNSTARTED,
    TIMING,
    WAITING, /* for the program to finish with CUPTI */
    ENDED,
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static THREAD_LOCAL volatile bool uses_lock; /* from before it is taken until it has been given back */
static _Atomic enum state state;
static _Atomic pid_t owner; /* the process that has the collector */
static bool has_page_faults;
static _Atomic bool is_exiting;

/* When CUPTI was lent. If work goes untimed meanwhile, that interval is a gap. */
static uint64_t lent_ns;
static _Atomic bool gap_is_open;
static uint32_t gaps;

static sem_t wake_collector;
static _Atomic uint64_t collections;

void session_lock(void)
{
    uses_lock = true;
    pthread_mutex_lock(&lock);
}

void session_unlock(void)
{
    pthread_mutex_unlock(&lock);
    uses_lock = false;
}

bool session_is_timing(void)
{
    return state == TIMING;
}

static void nap(void)
{
    nanosleep(&(struct timespec){.tv_nsec = NS_PER_MS / 2}, NULL);
}

/* Under the lock, while TIMING. */
static void collect(uint32_t flush_flags)
{
    cupti.cuptiActivityFlushAll(flush_flags);
    size_t dropped = 0;
    if (cupti.cuptiActivityGetNumDroppedRecords(NULL, 0, &dropped) == CUPTI_SUCCESS && dropped)
        device_dropped(THIS_API, dropped);
    buffers_read();
}

static void *run_collector(void *unused)
{
    (void)unused;
    guest_enter();
    for (;;) {
        uint64_t until_ns = iprof_now_ns() + (uint64_t)COLLECT_EVERY_MS * NS_PER_MS;
        sem_clockwait(&wake_collector, CLOCK_MONOTONIC,
                      &(struct timespec){(time_t)(until_ns / 1000000000), (long)(until_ns % 1000000000)});
        forks_delay();
        session_lock();
        if (state == TIMING && !is_exiting) {
            uint64_t settled_ns = buffers_oldest_ns();
            collect(0);
            buffers_adapt();
            in_flight_expire(settled_ns);
        }
        session_unlock();
        forks_allow();
        collections++;
    }
    return NULL;
}

static uint64_t collect_for_exit(void)
{
    collect(0);
    return buffers_lent();
}

/* Runs before the program's exit handlers, and again among them. The collector stands still from the first
 * time, since the driver is about to shut down under it. */
static void drain(void)
{
    static struct drain waiting = {collect_for_exit};
    /* A signal handler may call exit() on the thread that has the lock, even during this wait. */
    if (state != TIMING || uses_lock)
        return;
    session_lock();
    if (state == TIMING && (!atomic_exchange(&is_exiting, true) || buffers_lent())) {
        device_drain(&waiting);
        collect(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    }
    session_unlock();
}

/* CUDA does not work in the child of a process that had started it. */
static void forked(void)
{
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    state = ENDED;
}

void session_collect_before_exit(void)
{
    if (state != TIMING || is_exiting || owner != getpid())
        return;
    struct guest guest = guest_enter();
    uint64_t until_ns = iprof_now_ns() + (uint64_t)QUICK_EXIT_PATIENCE_MS * NS_PER_MS;
    /* Two collections, since one that is under way may have missed the last records. */
    for (uint64_t enough = collections + 2; collections < enough && iprof_now_ns() < until_ns; nap()) {
        if (buffers_lent())
            enough = collections + 2;
        sem_post(&wake_collector);
    }
    guest_leave(guest);
}

static void define_gap_edge(uint64_t time_ns, bool is_end)
{
    char value[24];
    snprintf(value, sizeof value, "%" PRIu64, time_ns);
    DEFINE(property, .key = "lent.CUPTI", .index = (gaps - 1) * 2 + is_end, .value = value);
}

static void disable_records(void)
{
    switch_stop();
    if (has_page_faults)
        cupti.cuptiActivityDisable(CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER);
}

static void end_for_good(void)
{
    state = ENDED;
    DEFINE(property, .key = "timing.failed", .value = "CUPTI");
}

static void give_up(const char *reason)
{
    end_for_good();
    define_warning(IPROF_LOSS_TOTALS, "CUDA kernels and copies have no device times: %s", reason);
}

static void give_up_on(CUptiResult result)
{
    char reason[1024];
    if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED)
        snprintf(reason, sizeof reason,
                 "another profiler or debugger holds CUPTI. Run the program without it");
    else
        snprintf(reason, sizeof reason,
                 "%s answered %s. Name a libcupti.so that fits this driver (CUDA %d.%d) in IPROF_C_CUPTI",
                 cupti.path, cupti_result_name(result), driver_version() / 1000,
                 driver_version() % 1000 / 10);
    give_up(reason);
}

static CUptiResult enable_records(void)
{
    CUptiResult result = client_take_over();
    if (result == CUPTI_SUCCESS)
        result = switch_start();
    has_page_faults =
        result == CUPTI_SUCCESS && process_records(IPROF_RECORD_PAGE_FAULTS) && page_faults_start();
    return result;
}

static bool start_collector(void)
{
    static struct process_hooks hooks = {drain, forked, session_collect_before_exit};
    if (owner)
        return true;
    sem_init(&wake_collector, 0, 0);
    if (!guest_start_thread("iprof-cupti", run_collector, NULL))
        return false;
    owner = getpid();
    process_add_hooks(&hooks);
    DEFINE(property, .key = "library.cupti", .value = cupti.path);
    return true;
}

/* The linker's holder may be a constructor that waits for this thread. Then a later call tries again. */
static bool load_cupti(void)
{
    struct guest guest;
    if (!linker_acquire(&guest, LINKER_WAIT_MS)) {
        define_warning(IPROF_LOSS_NONE, "the dynamic linker was too busy to load CUPTI: CUDA kernels and "
                                        "copies from that time have no device times");
        return false;
    }
    const char *problem = cupti_load(client_library());
    linker_release(guest);
    if (problem)
        give_up(problem);
    return !problem;
}

static void start_timing(void)
{
    call_log_start();
    CUptiResult result = callbacks_start();
    if (result != CUPTI_SUCCESS) {
        give_up_on(result);
        return;
    }
    if ((result = enable_records()) != CUPTI_SUCCESS || !start_collector()) {
        disable_records();
        callbacks_stop();
        client_hand_back();
        give_up_on(result ? result : CUPTI_ERROR_OUT_OF_MEMORY);
        return;
    }
    if (atomic_exchange(&gap_is_open, false) && gaps < MAX_GAPS)
        define_gap_edge(iprof_now_ns(), true);
    state = TIMING;
}

/* CUPTI allocates on the device as it starts, which would break a capture. */
static bool may_start(void)
{
    return (state == UNSTARTED || state == WAITING) && driver_version() && client_is_idle() &&
           !capture_is_open();
}

void session_start(void)
{
    /* No waiting: this thread may hold the linker's lock, which the one that is starting CUPTI needs. */
    if (!may_start() || uses_lock)
        return;
    uses_lock = true;
    if (pthread_mutex_trylock(&lock) != 0) {
        uses_lock = false;
        return;
    }
    if (may_start() && (cupti.path || load_cupti()))
        start_timing();
    session_unlock();
}

void session_expect_work(void)
{
    session_start();
    if (state != WAITING || gap_is_open)
        return;
    session_lock();
    if (state == WAITING && !atomic_exchange(&gap_is_open, true) && gaps < MAX_GAPS) {
        gaps++;
        define_gap_edge(lent_ns, false);
    }
    session_unlock();
}

static void stop_timing(void)
{
    uint64_t until_ns = iprof_now_ns() + (uint64_t)LEND_PATIENCE_MS * NS_PER_MS;
    for (collect(0); buffers_lent() && iprof_now_ns() < until_ns; collect(0))
        nap();
    disable_records();
    callbacks_stop();
    collect(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    client_hand_back();
}

bool session_lend(const void *function)
{
    if (state == ENDED || !process_records(IPROF_RECORD_DEVICES))
        return false;
    if (state == TIMING)
        stop_timing();
    if (state != WAITING)
        lent_ns = iprof_now_ns();
    state = WAITING;
    if (!cupti.path || ((uintptr_t)function >= cupti.start && (uintptr_t)function < cupti.end))
        return true;

    /* Ours has to let go of the driver altogether. */
    cupti.cuptiFinalize();
    struct module theirs = {.path = "another"};
    module_at(function, &theirs);
    end_for_good();
    define_warning(IPROF_LOSS_TOTALS,
                   "device times end where the program started a second copy of CUPTI. To have them go on, "
                   "set IPROF_C_CUPTI=%s",
                   theirs.path);
    return false;
}
