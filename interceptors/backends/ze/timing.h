/* Device timing. Each timed command signals an event that has kernel timestamps: the program's, or one of
 * ours.
 *
 * An immediate list runs a command once, and the host reads the event. A regular list uses the same events in
 * every execution, so each execution is followed by a list of ours, a reader, that copies their stamps to
 * host memory. Nothing that we append waits for an event, so it cannot hold the device up for ever. */
#ifndef ZE_TIMING_H
#define ZE_TIMING_H

#include "state.h"

/* The holder of one of our locks calls the driver, and so perhaps a callback of the program. So nobody waits
 * for ever, and a thread that has the lock already is refused. */
#define TIMING_LOCK ((pthread_mutex_t)PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP)
bool timing_lock(pthread_mutex_t *lock);

/* clock.c */

/* Turns stamps into the host's time. The command began after `submit_ns`, and no earlier than `earliest_ns`.
 * `are_its_own`: they cannot be what a reset left behind. False if its times cannot be told from them. */
bool clock_convert(struct device *device, ze_kernel_timestamp_data_t stamps, bool are_its_own,
                   uint64_t submit_ns, uint64_t earliest_ns, uint64_t *start_ns, uint64_t *end_ns);

/* own_events.c */

struct own_event {
    struct own_event *next;
    ze_event_handle_t handle;
    struct chunk *chunk;
};

/* Our events for one device of one context. NULL when out of memory. */
struct stock *stock_of(ze_context_handle_t context, struct device *device);
/* Destroys our events in a context, which nothing may use any more. */
void stocks_destroy(ze_context_handle_t context);
void stocks_unlock_after_fork(void);

/* One that is not signalled, or NULL. */
struct own_event *own_event_take(struct stock *stock);
/* The device must be done with it. Takes NULL. */
void own_event_give(struct own_event *own);
/* Host memory that the device can write, for zeMemFree(); or NULL. */
ze_kernel_timestamp_result_t *stamps_allocate(ze_context_handle_t context, uint32_t count);
/* Host memory that goes with the event, and that the device can write. NULL if there is none to be had. */
ze_kernel_timestamp_result_t *own_event_slot(struct own_event *own);

/* events.c */

/* One of the program's events. */
struct event {
    struct pool_item item;
    ze_event_handle_t handle;
    bool has_stamps;
    bool shows_stamps;              /* the program asked for them, so they must be those of its own command */
    bool is_counter_based;          /* it always stands for the latest command that was given it */
    _Atomic uint32_t signals;       /* since the host last reset it */
    _Atomic bool may_signal_late;   /* by a command from before that reset */
    _Atomic bool is_used;           /* it may hold stamps already, or get them from an earlier command */
    _Atomic bool is_read_by_device; /* by something that we appended */
    struct list *_Atomic list;      /* whose lock guards `command` */
    struct command *_Atomic command; /* the pending one that is to be read from it */
};

/* NULL for NULL, and for one whose creation was not seen. */
struct event *event_of(ze_event_handle_t handle);

/* Before `list`, or the host if that is NULL, signals or resets the event: rescues the stamps that it holds,
 * or is about to. Returns whether a command is still to be read from it. */
bool event_rescue(struct event *event, struct list *list, enum event_change change);
/* The same, and notes the change. For a signal, returns whether the event will hold no stamps until then. */
bool event_will_change(struct event *event, struct list *list, enum event_change change);
/* Only notes a signal, and returns that. */
bool event_note_signal(struct event *event);
/* event_will_change() before the change is appended to a list, which may be a regular one that makes it only
 * later. */
bool event_will_be_appended(struct event *event, struct list *list, enum event_change change);

/* Appends commands that copy the event's stamps to the slot of an event of ours, which an immediate list then
 * signals. NULL if that cannot be done. */
struct own_event *event_append_save(struct list *list, struct event *event);

void events_forget_commands(void); /* in the child of a fork() */

/* executions.c */

/* A list of ours that runs after one execution of a regular list. */
struct reader {
    struct reader *next;
    ze_context_handle_t context;
    ze_command_list_handle_t handle;
    struct own_event *done;
    ze_kernel_timestamp_result_t *stamps; /* one for each step; NULL on a copy engine, where the host reads */
    uint32_t capacity;
    uint64_t recording; /* of the list, for which it was made */
    uint32_t queue;
    uint32_t commands; /* that are pending */
    bool is_done;
    bool is_overtaken; /* another execution may have overwritten the stamps */
};

/* With the list's lock: it has run, and nothing more is to be read from it. */
void reader_retire(struct list *list, struct reader *reader);
void readers_destroy(struct list *list);
/* One that was not seen to finish is kept until its context ends. */
void reader_abandon(struct reader *reader);
void readers_destroy_abandoned(ze_context_handle_t context);

/* pending.c */

/* A command whose times have yet to be read. */
struct command {
    struct pool_item item;
    struct command *next;
    struct submission submission;
    ze_event_handle_t event; /* that gets its stamps */
    struct event *lender;    /* the same, while it is the program's and points back here */
    struct own_event *own;   /* to be given back. If it is not `event`, its slot has the stamps. */
    struct reader *reader;
    uint32_t place; /* among its reader's stamps */
    bool is_ours;   /* `event` is */
    bool is_fresh;  /* `event` held no stamps when the command was submitted */
    bool is_over;   /* it has been recorded, with or without times */
};

/* With the list's lock. Takes a copy, and links `lender`. False when out of memory. */
bool pending_add(struct list *list, const struct command *command);

/* With the list's lock: records the command now if its event has its stamps, and says whether it is over. */
bool pending_read_event(struct list *list, struct command *command);
/* These two with the list's lock. The first parts the command from its `lender`. */
void pending_unlink(struct command *command);
void pending_lose(struct command *command);

/* Records the commands that are over. Unless `is_thorough`, stops after a few that are not. */
void pending_collect(struct list *list, bool is_thorough);

/* The program takes the device to be done with an object, but what we appended may still use it. Waits for
 * that, as far as it reads `event` and runs on `queue`; 0 for either means any. */
void pending_await(struct list *list, ze_event_handle_t event, uint32_t queue);

/* Before the list is reset or destroyed. False if the device may still be using what we gave it. */
bool pending_end(struct list *list);

/* collector.c */

/* Has our thread look at the lists until none has a command pending. */
void collector_wake(void);

#endif
