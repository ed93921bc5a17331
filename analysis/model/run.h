/* What a trace says about a run, apart from its spans. It grows with the names and threads, not the events.
 *
 * Events come in any order, so an object is made when it is first mentioned and filled in when it is defined.
 * Its address never changes. After run_link(), which precedes every call to an output but `open` and the
 * decoding hooks, no pointer is NULL unless its comment says so. Texts belong to the run and are untrusted.
 *
 * Fields named `..._ns` that are moments are on their host's clock: run_time() puts them on the run's. */
#ifndef MODEL_RUN_H
#define MODEL_RUN_H

#include <stdbool.h>

#include "iprof/api.h"
#include "iprof/events.h"
#include "iprof/totals.h"
#include "model/names.h"
#include "model/overhead.h"
#include "model/total_list.h"
#include "options.h"

/* Later times are cut to this, 26 days, which JSON's doubles still hold exactly. */
#define RUN_MAX_NS ((uint64_t)1 << 51)

struct api {
    const char *name; /* interned, as are all texts here: equal names have one address */
    const char *heading;
    const char *built_for;
};

struct property {
    const char *key;
    uint32_t index;
    const char *value;
    uint64_t defined_at; /* of two definitions the later holds */
};

/* What one launcher recorded: a whole run, or one rank. */
struct part {
    uint64_t id;
    uint32_t index; /* in run->parts */
    bool begun;     /* `begin` was read */
    bool ended;     /* `end` was read */
    bool filtered;  /* filter_is_set(), as of run_link() */
    struct iprof_part begin;
    struct iprof_part_end end;
    int64_t shift_ns;           /* from its host's clock to the run's */
    uint64_t first_ns, last_ns; /* the extremes of all that it holds */
    struct api apis[IPROF_MAX_APIS];
    GPtrArray *properties; /* struct property, by key and index */
};

/* A process image. After an exec there are two with one pid: they have the same `first_image`. */
struct process {
    uint64_t id;
    uint32_t index; /* in run->processes */
    struct part *part;
    struct process *first_image;
    int32_t rank; /* its part's, or its own where one part holds several ranks; else -1 */
    uint32_t pid, parent_pid;
    const char *name;
    uint64_t start_ns, end_ns;
    uint64_t defined_at;
    bool ended;                /* its process_end was read */
    bool running;              /* when its totals were taken */
    bool refold;               /* its totals are made from its spans */
    uint64_t call_overhead_ns; /* what recording one of its calls cost, on average */
    uint64_t totals_expected;
    uint64_t events_read[IPROF_EVENT_COUNT];
    struct total_list totals;     /* all but the next */
    struct total_list histograms; /* the most numerous, and the least asked for */
    GPtrArray *properties;        /* struct property */
    GHashTable *objects;          /* for the look-ups below */
};

struct thread {
    struct process *process;
    uint32_t id;
    uint32_t index; /* in run->threads */
    uint32_t tid;
    const char *name; /* the program's label, else the kernel's name for it */
    bool ended;
    uint32_t blocks, blocks_read;
    uint64_t lost_calls;
};

struct function {
    struct process *process;
    uint32_t id;
    const struct api *api;
    struct name *name;
    enum iprof_class class;
    bool hidden; /* by --include or --exclude */
};

/* Every process defines its devices. Those that are the same hardware have one `shared`, which is what
 * run->devices, queues and spans refer to. */
struct device {
    struct process *process;
    struct device *shared;
    uint32_t index;  /* in run->devices */
    uint32_t number; /* unique on its host: the API's index where that is free */
    struct iprof_device info;
    const char *title; /* "GPU 0", or "GPU 0 on node3" in a run of several hosts */
    const char *label; /* "GPU 0 (gfx942, 6 XCCs)" */
};

struct queue {
    struct process *process;
    uint32_t index; /* in run->queues */
    struct iprof_queue info;
    struct device *device;
    const char *label; /* "Stream 2", "Queue 1", "Copy engine", or the program's name for the stream */
};

struct operation {
    struct process *process;
    struct iprof_operation info; /* kind and direction are within their enums */
    struct name *symbol;
    struct name *name;    /* demangled; a base name with --basenames */
    uint64_t overhead_ns; /* what timing one cost the program */
    bool hidden;
};

/* Marker ranges that were open together. */
struct context {
    struct process *process;
    struct iprof_context info;
    struct context *parent; /* NULL for the outermost; the chain always ends */
    struct name *name;
    bool selected; /* --range names it or one of its parents */
};

struct unfinished_call {
    struct thread *thread;
    struct function *function;
    struct iprof_unfinished info;
};

struct warning {
    enum iprof_loss loss;
    const char *text; /* a sentence */
};

struct run {
    const struct options *options;
    struct names *names;
    struct cpu *cpu;       /* see cpu.h */
    struct groups *groups; /* see messages.h */
    struct stacks *stacks; /* see stacks.h */
    /* In the order in which they were met, which means nothing. Devices are sorted by host and number. */
    GPtrArray *parts, *processes, *threads, *queues, *devices;
    GArray *unfinished; /* struct unfinished_call */
    GArray *warnings;   /* struct warning */
    uint32_t hosts;
    uint32_t pids;      /* processes as users count them */
    uint64_t origin_ns; /* CLOCK_REALTIME at time 0 of the run */
    uint64_t wall_ns;
    struct overhead overhead;  /* of the whole run, whatever part of it is reported on */
    bool has_uncounted_graphs; /* --sample-kernels passed over launches of graphs, and so over their nodes */
    /* Set by order_finish(). The kernels' are 0 if there is none; without a window, its edges are the run's.
     */
    uint64_t first_kernel_ns, last_kernel_ns;
    uint64_t from_ns, to_ns;
    /* Final when the spans have been given out. */
    bool complete, detail_complete;
    bool has_all_finished;  /* detail_complete, but for operations that were not seen to finish */
    bool has_detail;        /* some part recorded more than totals, and it was read */
    uint64_t detail_end_ns; /* on the run's clock: where a budget first ran out, else 0 */
    bool linked;            /* no event has come since run_link() */
    GHashTable *part_ids, *process_ids, *warned;
};

struct run *run_new(const struct options *options);
void run_free(struct run *run);

/* Resolves ids to names and objects, and aligns the hosts. May be called again after more events. */
void run_link(struct run *run);

/* A text that was given before is ignored. `loss` clears `complete` or `detail_complete`. */
void run_warn(struct run *run, enum iprof_loss loss, const char *format, ...) G_GNUC_PRINTF(3, 4);

static inline uint64_t run_time(const struct part *part, uint64_t host_ns)
{
    int64_t time_ns = (int64_t)(host_ns + (uint64_t)part->shift_ns);
    return time_ns < 0 ? 0 : MIN((uint64_t)time_ns, RUN_MAX_NS);
}

/* The length of the run, or of the window of --from and --to. */
static inline uint64_t run_window_ns(const struct run *run)
{
    return run->options->has_window ? run->to_ns - run->from_ns : run->wall_ns;
}

/* Look-ups by the ids of events and totals. They hash, so they are not for every call. What the trace does
 * not define gets a stand-in. Thread 0 and context 0 give NULL. */
struct part *run_part(struct run *run, uint64_t process);
struct process *run_process(struct run *run, uint64_t process);
struct thread *run_thread(struct run *run, struct process *process, uint32_t id);
struct function *run_function(struct run *run, struct process *process, uint32_t id);
struct device *run_device(struct run *run, struct process *process, uint32_t id); /* use its `shared` */
struct queue *run_queue(struct run *run, struct process *process, uint32_t id);
struct operation *run_operation(struct run *run, struct process *process, uint32_t id);
struct context *run_context(struct run *run, struct process *process, uint32_t id);
struct name *run_name(struct run *run, struct process *process, uint32_t id);
const char *run_status_name(struct run *run, const struct function *function, int32_t status);

void run_add_total(struct process *process, const struct total *total);
void run_clear_totals(struct process *process);

/* "program", "libraries", or the name of the API whose runtime made the call. */
const char *run_caller_name(const struct part *part, unsigned caller);

/* NULL if there is none. */
const char *run_property(const GPtrArray *properties, const char *key, uint32_t index);

/* "kernel", "H2D", "device": as the JSON report spells them. */
const char *kind_name(enum iprof_kind kind);
const char *direction_name(enum iprof_direction direction);
const char *memory_name(enum iprof_memory memory);

#endif
