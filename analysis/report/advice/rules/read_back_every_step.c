/* A loop copies its state to the host between kernels, and launches nothing until it has arrived. A few
 * scalars, such as a residual, usually decide the next step, and a loop that uploads as much is working
 * through a stream of inputs: both are left alone. So is one that already reads only every so many steps. */
#include "report/advice/rule.h"

#define MIN_READ_BACKS 20
#define MAX_SCALAR_BYTES 64
#define MAX_STEPS 16 /* between two read-backs */

/* What a process has done on its devices since its latest kernel. */
struct pause {
    uint64_t kernels_until_ns; /* 0 before its first kernel */
    uint64_t read_bytes, read_until_ns;
    uint64_t set_up_ns; /* idle time that had other causes */
    const struct thread *thread;
    struct site site;
};

struct loop {
    struct pause pause;
    uint64_t written_bytes;          /* since its latest read-back */
    const struct name *first_kernel; /* after that */
    uint64_t steps;                  /* how often that kernel has run since */
};

struct state {
    struct loop *processes;
    struct cost_sum cost_sum;
    uint64_t kernels, bytes;
};

static const struct wording change = {
    "read-back-every-step",
    "Unless the host needs every step's result, keep the state on the device and read it back only every so "
    "many steps. If it does, copy without blocking, and launch the next step before using the last."};

static void begin(void *self, const struct rule_context *rule_context)
{
    ((struct state *)self)->processes = g_new0(struct loop, rule_context->run->processes->len + 1);
}

static void take_kernel(struct state *state, struct loop *loop, uint64_t measured_ns, const struct span *span)
{
    const struct pause *pause = &loop->pause;
    bool waited = pause->read_until_ns <= span->op.submit_ns && pause->kernels_until_ns < span->start_ns;
    /* A program that asks for the device's times is measuring, and checks each result on purpose. */
    if (pause->kernels_until_ns && pause->read_bytes > MAX_SCALAR_BYTES && waited && pause->site.function &&
        loop->written_bytes < pause->read_bytes / 2 && measured_ns < pause->kernels_until_ns &&
        loop->steps <= MAX_STEPS) {
        uint64_t pause_ns = span->start_ns - pause->kernels_until_ns;
        cost_sum_add(&state->cost_sum, pause->thread, pause->site,
                     pause_ns - MIN(pause->set_up_ns, pause_ns));
        state->bytes += pause->read_bytes;
    }
    if (pause->read_bytes > MAX_SCALAR_BYTES)
        *loop = (struct loop){.pause = *pause, .first_kernel = span->op.operation->name};
    loop->steps += span->op.operation->name == loop->first_kernel;
    state->kernels++;
    loop->pause = (struct pause){MAX(pause->kernels_until_ns, span->end_ns)};
}

static void take(void *self, const struct rule_context *rule_context, const struct span *span)
{
    struct state *state = self;
    struct loop *loop = &state->processes[span->process->index];
    struct pause *pause = &loop->pause;
    const struct iprof_operation *info = &span->op.operation->info;
    const uint64_t *idle_ns = rule_context->idle_gap->by_activity_ns;
    pause->set_up_ns += idle_ns[ACTIVITY_BUILD] + idle_ns[ACTIVITY_SETUP] + idle_ns[ACTIVITY_UNSEEN];
    if (info->kind == IPROF_KIND_KERNEL) {
        take_kernel(state, loop, rule_context->measured_ns[span->process->index], span);
    } else if (info->direction == IPROF_DIRECTION_H2D) {
        loop->written_bytes += span->op.bytes;
    } else if (info->direction == IPROF_DIRECTION_D2H) {
        pause->read_bytes += span->op.bytes;
        pause->read_until_ns = MAX(pause->read_until_ns, span->end_ns);
        pause->thread = span->thread;
        pause->site = site_of_launch(span);
    }
}

static void conclude(void *self, const struct rule_context *rule_context, struct advice *advice)
{
    (void)rule_context;
    const struct state *state = self;
    const struct cost_sum *cost_sum = &state->cost_sum;
    if (cost_sum->count < MIN_READ_BACKS)
        return;
    struct site site = cost_sum_site(cost_sum);
    advice_add(
        advice, (struct finding){cost_sum->count, cost_sum->worst_ns, COST_ESTIMATED, site, &change},
        "%s times between %s kernels, the host read back %s, mostly by %s, and launched nothing until it had "
        "arrived. Each time no kernel ran for about %s.",
        text_count(cost_sum->count).text, text_count(state->kernels).text,
        text_bytes(state->bytes / cost_sum->count).text, site.function->name->text,
        text_duration(cost_sum->sum_ns / cost_sum->count).text);
}

static void clear(void *self)
{
    struct state *state = self;
    g_free(state->processes);
    cost_sum_clear(&state->cost_sum);
}

const struct rule read_back_every_step_rule = {
    .id = "read-back-every-step",
    .state_bytes = sizeof(struct state),
    .other_spans = SPAN_BIT(SPAN_DEVICE_OP),
    .begin = begin,
    .span = take,
    .conclude = conclude,
    .clear = clear,
};
