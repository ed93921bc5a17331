/* Joins the process to the run at its first traced call, reads the run's settings, and handles exit. */
#include "core/record/process.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core/guest/forks.h"
#include "core/record/arena.h"
#include "core/record/definitions.h"
#include "core/record/fork.h"
#include "core/record/gaps.h"
#include "core/record/handler_calls.h"
#include "core/record/thread.h"
#include "iprof/clock.h"

/* Ticks are interpolated across a block, and NTP changes the clock's rate: over 10 ms that stays far below 1
 * us. */
#define BLOCK_NS 10000000

enum state {
    DETACHED,
    ATTACHED,
    UNTRACED
};

static struct iprof_control no_run;
struct process this_process = {.control = &no_run};

static _Atomic enum state state;
static struct process_hooks *_Atomic hook_list;
static iprof_offset definitions_at_fork; /* the parent goes on adding ids, which are not the child's */

static bool map_control(const char *shared_dir)
{
    char path[MAX_SHARED_DIR_BYTES + 32];
    snprintf(path, sizeof path, "%s/" IPROF_CONTROL_FILE, shared_dir);
    int fd = open(path, O_RDWR | O_CLOEXEC);
    if (fd < 0)
        return false;
    struct iprof_control *control = mmap(NULL, sizeof *control, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    close(fd);
    if (control == MAP_FAILED || control->magic != IPROF_SHARED_MAGIC)
        return false;
    this_process.use_cycle_counter = control->use_cycle_counter;
    this_process.control = control;
    return true;
}

static uint64_t ticks_per_block(void)
{
    if (!this_process.use_cycle_counter)
        return BLOCK_NS;
    /* A few percent off does no harm. */
    struct iprof_anchor start = iprof_anchor_now(true);
    struct iprof_anchor end;
    do
        end = iprof_anchor_now(true);
    while (end.ns - start.ns < 5000);
    return (uint64_t)((double)(end.ticks - start.ticks) * BLOCK_NS / (double)(end.ns - start.ns));
}

static void drain(void)
{
    if (atomic_load(&state) != ATTACHED)
        return;
    struct guest guest = guest_enter();
    thread_recover();
    for (struct process_hooks *hooks = hook_list; hooks; hooks = hooks->next)
        if (hooks->drain)
            hooks->drain();
    guest_leave(guest);
}

void process_before_exec(void)
{
    int saved_errno = errno;
    for (struct process_hooks *hooks = hook_list; hooks; hooks = hooks->next)
        if (hooks->execs)
            hooks->execs();
    errno = saved_errno;
}

void process_before_fork(void)
{
    if (atomic_load(&state) == ATTACHED)
        definitions_at_fork = arena_header->definitions;
}

/* The child joins the run as a process of its own, but only if it makes a traced call. */
void process_after_fork_in_child(void)
{
    atomic_store(&state, DETACHED);
    for (struct process_hooks *hooks = hook_list; hooks; hooks = hooks->next)
        if (hooks->forked)
            hooks->forked();
}

/* For the report's estimate of its overhead. A call costs 1.3 times its two readings of the clock, whose
 * price differs several times over between machines. The quickest batch is the one that nothing interrupted.
 */
static void define_call_cost(void)
{
    enum {
        BATCHES = 4,
        READINGS = 64
    };
    uint64_t quickest_ns = UINT64_MAX;
    for (int batch = 0; batch < BATCHES; batch++) {
        uint64_t start_ns = iprof_now_ns();
        for (int i = 0; i < READINGS; i++) {
            uint64_t reading = this_process.use_cycle_counter ? iprof_cycles() : iprof_now_ns();
            __asm__ volatile("" : : "r"(reading));
        }
        uint64_t time_ns = iprof_now_ns() - start_ns;
        quickest_ns = time_ns < quickest_ns ? time_ns : quickest_ns;
    }
    char value[24];
    snprintf(value, sizeof value, "%" PRIu64, quickest_ns * 26 / 10 / READINGS);
    DEFINE(property, .key = IPROF_CALL_COST_PROPERTY, .value = value);
}

/* For a job's launcher that runs under iprof-c. The innermost launcher's variable comes first. */
static void define_rank(void)
{
    static const char *const variables[] = {"RANK", "OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK",
                                            "PALS_RANKID"};
    const char *rank = NULL;
    for (size_t i = 0; !rank && i < sizeof variables / sizeof *variables; i++)
        rank = getenv(variables[i]);
    if (rank)
        DEFINE(property, .key = "rank", .value = rank);
}

static bool join_run(void)
{
    const char *shared_dir = gaps_shared_dir();
    if (!shared_dir)
        return false;
    if (this_process.control == &no_run) {
        if (!map_control(shared_dir)) {
            gaps_add_own_process(errno);
            return false;
        }
        this_process.block_ticks = ticks_per_block();
    }
    struct iprof_control *control = this_process.control;
    if (atomic_load(&control->closed))
        return false;

    uint32_t number = atomic_fetch_add(&control->processes, 1) + 1;
    char path[MAX_SHARED_DIR_BYTES + 32];
    snprintf(path, sizeof path, "%s/" IPROF_PROCESS_PREFIX "%u", shared_dir, number);
    this_process.id = control->part | number;
    const struct iprof_shared_process *parent = arena_header;
    errno = ENOSPC;
    if (number >> IPROF_PROCESS_BITS || !arena_create(path, this_process.id)) {
        if (errno == ENOSPC || !run_gaps)
            atomic_fetch_add(&control->lost_processes, 1);
        else
            gaps_add_own_process(errno);
        return false;
    }
    if (parent)
        definitions_inherit(parent, definitions_at_fork);
    DEFINE(process, .pid = getpid(), .parent_pid = getppid(), .name = program_invocation_short_name,
           .start_ns = iprof_now_ns());
    define_call_cost();
    define_rank();
    return true;
}

bool process_attach(void)
{
    if (unlikely(atomic_load_explicit(&state, memory_order_acquire) == DETACHED)) {
        struct guest guest = guest_enter();
        fork_add_handlers();
        guest_lock();
        if (atomic_load(&state) == DETACHED)
            atomic_store(&state, join_run() ? ATTACHED : UNTRACED);
        guest_unlock();
        guest_leave(guest);
    }
    return atomic_load_explicit(&state, memory_order_relaxed) == ATTACHED;
}

uint64_t process_now_ns(void)
{
    return iprof_now_ns();
}

void process_pause(bool paused)
{
    static _Atomic uint32_t listed;
    /* A second pause would look like a window between the two. */
    if (paused == process_is_paused())
        return;
    uint64_t request = iprof_switch(iprof_now_ns(), paused);
    atomic_store(&this_process.switched, request);
    if (!process_attach())
        return;
    atomic_store(&arena_header->switched, request);

    /* A full list must end with a resume: the analysis takes its last entry to hold for the rest of the run.
     */
    if (listed + paused >= IPROF_MAX_SWITCHES)
        return;
    struct guest guest = guest_enter();
    char value[24];
    snprintf(value, sizeof value, "%" PRIu64, request);
    DEFINE(property, .key = "switch", .index = listed++, .value = value);
    guest_leave(guest);
}

const char *process_setting(const char *key, const char *previous)
{
    size_t key_length = strlen(key);
    const char *entry = previous ? previous + strlen(previous) + 1 : this_process.control->settings;
    for (; *entry; entry += strlen(entry) + 1)
        if (strncmp(entry, key, key_length) == 0 && entry[key_length] == '=')
            return entry + key_length + 1;
    return NULL;
}

static bool matches_any(const char *key, const char *name)
{
    for (const char *glob = NULL; (glob = process_setting(key, glob));)
        if (fnmatch(glob, name, 0) == 0)
            return true;
    return false;
}

bool process_selects(const char *name)
{
    return (!process_setting("include", NULL) || matches_any("include", name)) &&
           !matches_any("exclude", name);
}

void process_add_hooks(struct process_hooks *hooks)
{
    guest_lock();
    hooks->next = hook_list;
    hook_list = hooks;
    guest_unlock();
    if (!hooks->drain)
        return;
    /* Exit handlers run in reverse order, so this one precedes those with which the runtime shuts down. The C
     * library does not protect their list across fork(). */
    struct guest guest = guest_enter();
    forks_delay();
    atexit(drain);
    forks_allow();
    guest_leave(guest);
}

static void main_thread_exits(void *unused)
{
    (void)unused;
    drain();
}

/* exit() runs the calling thread's C++ thread_local destructors before any exit handler, so this one sees the
 * runtimes whole, including the parts that they start late, such as a compiler. */
extern int __cxa_thread_atexit_impl(void (*destructor)(void *), void *object, void *module);

__attribute__((constructor)) static void process_starts(void)
{
    int saved_errno = errno;
    fork_add_handlers();
    gaps_shared_dir();
    __cxa_thread_atexit_impl(main_thread_exits, NULL, &state);
    errno = saved_errno;
}

__attribute__((destructor)) static void process_ends(void)
{
    if (atomic_load(&state) != ATTACHED)
        return;
    thread_recover();
    thread_abandon_calls(__builtin_dwarf_cfa());
    handler_calls_collect();
    atomic_store(&arena_header->exit_ns, iprof_now_ns());
}
