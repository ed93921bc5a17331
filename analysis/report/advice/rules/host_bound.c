/* A device that runs dry between its operations, because the host is busy with the program's own code or
 * blocked in it. It takes the samples of --cpu to say where. */
#include "report/advice/rule.h"

#define MIN_SAMPLED_NS 50000000 /* ten samples at the default rate */
#define MIN_GAPS 3              /* fewer are phases of the program, with nothing to overlap */

static const struct wording when_running = {
    "host-bound",
    "Make that code faster, or let it run while the device works: prepare the next step on another "
    "thread or process, and wait for the device only where its results are needed."};

static const struct wording when_waiting = {
    "host-bound-waiting",
    "Have what it waits for ready sooner: read or prepare the next steps ahead, with more "
    "workers if those are what is slow."};

/* The cause with the most recurring time, of the launching thread or else of the others. */
static const struct idle_cause *largest(const GArray *causes, bool elsewhere)
{
    const struct idle_cause *found = NULL;
    for (guint i = 0; i < causes->len; i++) {
        const struct idle_cause *cause = &g_array_index(causes, struct idle_cause, i);
        if ((cause->state == CAUSE_ELSEWHERE) == elsewhere &&
            recurring_ns(cause->recurring) > (found ? recurring_ns(found->recurring) : 0))
            found = cause;
    }
    return found;
}

static void conclude(void *self, const struct rule_context *rule_context, struct advice *advice)
{
    (void)self;
    const struct device_time *worst = NULL;
    const struct device_causes *causes = NULL;
    for (unsigned i = 0; i < rule_context->sweep->device_count; i++) {
        const struct device_time *device = &rule_context->sweep->devices[i];
        const struct device_causes *found = idle_causes_of(rule_context->idle_causes, device);
        if (found && found->gaps >= MIN_GAPS &&
            (!causes || recurring_ns(found->recurring) > recurring_ns(causes->recurring))) {
            worst = device;
            causes = found;
        }
    }
    const struct idle_cause *cause = causes ? largest(causes->causes, false) : NULL;
    if (!cause || recurring_ns(cause->recurring) < MIN_SAMPLED_NS)
        return;
    bool waits = cause->state == CAUSE_WAITING;
    const struct idle_cause *worker = waits ? largest(causes->causes, true) : NULL;
    if (worker && recurring_ns(worker->recurring) < MIN_SAMPLED_NS)
        worker = NULL;
    g_autofree char *meanwhile =
        worker ? g_strdup_printf(", while other threads or processes ran %s", worker->frame->label) : NULL;
    advice_add(advice,
               (struct finding){causes->gaps,
                                recurring_ns(causes->recurring),
                                COST_MEASURED,
                                {.frame = worker ? worker->frame : cause->frame},
                                waits ? &when_waiting : &when_running},
               "Step after step, %s was idle, for %s in all, while the host was in its own code. For %s of "
               "that, the launching thread was %s %s%s.",
               worst->device->title, text_duration(recurring_ns(causes->recurring)).text,
               text_percent(MIN(recurring_ns(cause->recurring), recurring_ns(causes->recurring)),
                            recurring_ns(causes->recurring))
                   .text,
               waits ? "blocked in" : "in", cause->frame->label, meanwhile ? meanwhile : "");
}

static void clear(void *self)
{
    (void)self;
}

const struct rule host_bound_rule = {
    .id = "host-bound", .state_bytes = 1, .conclude = conclude, .clear = clear};
