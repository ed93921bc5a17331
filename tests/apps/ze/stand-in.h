/* A stand-in for a Level Zero driver, to be named in ZE_ENABLE_ALT_DRIVERS under the real loader. It has one
 * device, with a compute engine (ordinal 0) and a copy engine (1). A kernel sleeps for as many microseconds
 * as its second argument says, and stores that number through its first.
 *
 * Its variables:
 *
 * - STAND_IN_LOG names a file that gets "ran NAME START_NS DURATION_NS SIZE" for each command, where SIZE is
 *   its bytes or its groups in x; and "misuse WHAT".
 * - STAND_IN_BITS is how many bits a kernel's stamps have (default 32). They wrap 50 ms after the start.
 * - With STAND_IN_NO_CLOCK, zeDeviceGetGlobalTimestamps fails.
 * - With STAND_IN_INTERRUPTED, its first caller loses the CPU between the two clocks. */
#ifndef STAND_IN_H
#define STAND_IN_H

#include <pthread.h>
#include <stdint.h>

#include "newer.h"

#define TICKS_PER_SECOND 12000000
#define MOST_WAITS 4

/* Objects are never freed, so that a use after their end is noticed. */
struct object {
    bool is_dead;
};

struct _ze_event_pool_handle_t {
    struct object object;
    ze_event_pool_flags_t flags;
};

struct _ze_event_handle_t {
    struct object object;
    bool has_stamps, is_counter_based, is_signalled;
    uint64_t appended, signalled; /* how often, if it is counter-based */
    ze_kernel_timestamp_data_t stamps;
};

enum action {
    RUN,
    COPY,
    FILL,
    BARRIER,
    RESET,
    QUERY
};

struct command {
    struct command *next;
    enum action action;
    const char *name;
    void *target;
    const void *source;
    size_t bytes;
    uint32_t value;
    ze_event_handle_t signal, waits[MOST_WAITS], subject;
    bool is_in_order;
    const struct object *list;
    ze_kernel_timestamp_data_t stamps;
};

/* A thread that runs commands. One that does work completes only at the next barrier, or when nothing follows
 * it. */
struct engine {
    struct command *first, *last, *running;
    uint64_t unfinished;
};

/* One lock guards everything, and `changed` is broadcast at every change. */
extern pthread_mutex_t lock;
extern pthread_cond_t changed;

void log_line(const char *format, ...) __attribute__((format(printf, 1, 2)));
void check_alive(const struct object *object, const char *what);
unsigned stamp_bits(void);
uint64_t ticks_now(void);

struct engine *engine_start(void);
/* The rest with the lock. */
void engine_submit(struct engine *engine, const struct command *command);
bool event_is_signalled(ze_event_handle_t event);
void event_reset(ze_event_handle_t event);

#endif
