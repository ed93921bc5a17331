/* What the Level Zero hooks know of the program's objects. timing.h has what only --profile needs. */
#ifndef ZE_STATE_H
#define ZE_STATE_H

#include "core/guest/map.h"
#include "core/guest/pool.h"
#include "generated-ze.h"

static inline const struct function *function_of(const struct call *call)
{
    return &ze_functions[call->function % (1 << IPROF_FUNCTION_BITS)];
}

/* Whether --profile was given. The answer never changes. */
bool timing_is_on(void);

/* Never freed. */
struct device {
    ze_device_handle_t handle;
    uint32_t id;
    uint64_t copy_engines; /* a bit for each group of queues that cannot run kernels */
    double tick_ns;        /* 0 if it has no timer */
    uint64_t tick_mask;    /* the valid bits of a kernel's stamps */
    uint64_t clock_mask;   /* those of them that its global timer has too */

    pthread_mutex_t clock_lock;
    uint64_t tried_ns;                  /* when its timer was last asked for */
    uint64_t aligned_ns, aligned_ticks; /* one moment on both clocks, or zeros */
};

/* NULL for NULL, and when out of memory. */
struct device *device_of(ze_device_handle_t handle);

/* A command list. Only one of the program's threads at a time may append to it, or reset it. Its memory stays
 * safe to read, and its lock to take, after it has been destroyed. */
struct list {
    struct pool_item item;
    ze_command_list_handle_t handle;
    ze_context_handle_t _Atomic context; /* NULL once it is destroyed */
    struct device *device;
    uint32_t ordinal;
    bool is_immediate;
    bool only_copies;       /* its engine cannot run a kernel, and so cannot query stamps either */
    bool is_mutable;        /* its commands can be changed or cloned, so they get no events of ours */
    _Atomic uint32_t queue; /* intern_queue(): an immediate list's own, or where a regular one last ran */
    struct stock *stock;

    struct step *steps; /* of a regular list */
    uint32_t step_count, step_capacity;
    uint64_t recording; /* changes whenever the steps do; not 0 if there are any */

    /* Commands whose times have yet to be read, in order of submission. `lock` guards the rest. */
    _Atomic uint64_t pending_count;
    pthread_mutex_t lock;
    bool has_lock;
    struct command *oldest, *newest;
    uint64_t latest_start_ns; /* of those that were read; later ones start no earlier */
    struct reader *idle_readers, *latest_reader;
    uint32_t reader_count;
};

extern struct pool lists;

/* NULL for one whose creation was not seen. */
struct list *list_of(ze_command_list_handle_t handle);
/* Has the report say that such a list was given work. */
void list_report_unknown(void);

/* Keeps a copy for the executions of a regular list. False when out of memory. */
bool list_add_step(struct list *list, const struct step *step);

/* Whether what is appended now may become part of a graph, instead of running. */
bool list_may_be_captured(const struct list *list);

/* intern_queue(), or 0. */
uint32_t queue_id(ze_command_queue_handle_t handle);

/* Sets all that an operation says of a kernel. False for one that --include or --exclude leaves out. */
bool kernel_describe(const struct ze_command *facts, struct iprof_operation *operation);

/* Sets the bytes and direction of a copy or fill. */
void transfer_describe(const struct ze_command *facts, bool is_fill, struct step *step);

/* Counts a command that a successful call has put on a device, and sets the operation and bytes of
 * `submission`. With FATE_TIMED, the caller must see to device_finished() or device_untimed(). */
void step_count(const struct call *call, const struct step *step, enum fate fate,
                struct submission *submission);

#endif
