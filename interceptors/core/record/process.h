/* The traced process: its tie to the launcher, its settings, fork and exit. */
#ifndef CORE_RECORD_PROCESS_H
#define CORE_RECORD_PROCESS_H

#include "core/guest/guest.h"
#include "iprof/events.h"
#include "iprof/shared.h"

struct process {
    struct iprof_control *control; /* never NULL: until process_attach() it records nothing */
    uint64_t id;                   /* the `process` of events */
    _Atomic uint64_t switched;     /* the program's own latest iprof_switch() */
    bool use_cycle_counter;
    uint64_t block_ticks; /* how long a block stays open */
};

extern struct process this_process SHARED(this_process);

/* Joins the run, if that has not happened yet. False if there is none, or no room to record. Everything else
 * in the core that records needs it to have succeeded, as it has for a call whose hooks run. */
bool process_attach(void) SHARED(process_attach);

/* The iprof_switch() that holds. */
static inline uint64_t process_latest_switch(void)
{
    uint64_t launcher = atomic_load_explicit(&this_process.control->switched, memory_order_relaxed);
    uint64_t own = atomic_load_explicit(&this_process.switched, memory_order_relaxed);
    return launcher > own ? launcher : own;
}

static inline bool process_is_paused(void)
{
    return process_latest_switch() & 1;
}

/* iprof_now_ns(), out of line. */
uint64_t process_now_ns(void) SHARED(process_now_ns);

/* Does nothing if recording is already in that state. */
void process_pause(bool paused) SHARED(process_pause);

static inline bool process_records(enum iprof_flags flag)
{
    return this_process.control->flags & flag;
}

static inline bool process_records_api(unsigned api)
{
    return this_process.control->apis >> api & 1;
}

/* The first value of a setting after `previous` (NULL to begin), or NULL. */
const char *process_setting(const char *key, const char *previous) SHARED(process_setting);

/* Whether --include and --exclude let a name through. */
bool process_selects(const char *name) SHARED(process_selects);

/* `drain` runs when the program begins to exit, before its exit handlers if the main thread is the one that
 * exits, and again among them. `forked` runs in the child of a fork(), which has none of our threads and must
 * not wait for its parent's work. `execs` runs before an exec(), perhaps after vfork() or in a signal
 * handler. Any may be NULL. The struct must last. */
struct process_hooks {
    void (*drain)(void);
    void (*forked)(void);
    void (*execs)(void);
    struct process_hooks *next;
};
void process_add_hooks(struct process_hooks *hooks) SHARED(process_add_hooks);

void process_before_exec(void);

/* For the fork handlers. The first runs under guest_lock(). */
void process_before_fork(void);
void process_after_fork_in_child(void);

#endif
