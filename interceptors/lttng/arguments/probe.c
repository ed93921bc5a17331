/* Registers a function's two tracepoints with LTTng, and writes their events. */
#include "lttng/arguments/probe.h"

#include <lttng/urcu/urcu-ust.h>
#include <lttng/ust-ringbuffer-context.h>
#include <stdlib.h>

#include "core/record/definitions.h"
#include "core/record/emit.h"
#include "core/record/lttng.h"
#include "iprof/provider.h"
#include "lttng/arguments/fields.h"

#define SIGNATURE "const void *, payload, size_t, bytes"
#define EVENT_HEADER_BYTES 8
/* Asking emit_begin() for every event would add a tenth to its cost. */
#define CREDIT_BYTES 2048

/* Once an event is lost, each one goes through emit_begin() and emit_end(), which notice a dead consumer. */
static _Atomic bool has_lost_event;

/* Declared in <lttng/tracepoint.h>, which would also add constructors and destructors. Ours stay registered
 * to the end, since other threads may be using them while the process exits. */
int lttng_ust_tracepoint_module_register(struct lttng_ust_tracepoint *const *tracepoints, int count);

/* Called for each session that has the event. No field can be filtered on. */
static void write_event(void *data, const void *payload, size_t bytes)
{
    struct lttng_ust_event_common *event = data;
    if (unlikely(event->type != LTTNG_UST_EVENT_TYPE_RECORDER))
        return;
    struct lttng_ust_event_recorder *recorder = event->child;
    struct lttng_ust_channel_buffer *channel = recorder->chan;
    if (unlikely(!CMM_ACCESS_ONCE(channel->parent->session->active) ||
                 !CMM_ACCESS_ONCE(channel->parent->enabled) || !CMM_ACCESS_ONCE(event->enabled)))
        return;
    struct lttng_ust_probe_ctx context = {.struct_size = sizeof context, .ip = __builtin_return_address(0)};
    if (unlikely(CMM_ACCESS_ONCE(event->eval_filter)) &&
        event->run_filter(event, NULL, &context, NULL) != LTTNG_UST_EVENT_FILTER_ACCEPT)
        return;

    struct lttng_ust_ring_buffer_ctx reservation;
    lttng_ust_ring_buffer_ctx_init(&reservation, recorder, bytes, 1, &context);
    for (uint64_t first_ns = 0; unlikely(channel->ops->event_reserve(&reservation) < 0);) {
        if (!iprof_emit_again(&first_ns)) {
            if (!atomic_exchange(&has_lost_event, true))
                define_warning(IPROF_LOSS_DETAIL,
                               "LTTng could not write the arguments of some calls in time.");
            return;
        }
    }
    channel->ops->event_write(&reservation, payload, bytes, 1);
    channel->ops->event_commit(&reservation);
}

static void describe(struct probe *probe, enum arguments_moment moment, const char *name,
                     struct fields fields)
{
    struct probe_event *event = &probe->events[moment];
    *event = (struct probe_event){
        .tracepoint = {.struct_size = sizeof event->tracepoint,
                       .provider_name = arg_provider_name,
                       .event_name = name,
                       .signature = SIGNATURE},
        .max_bytes = fields.max_bytes,
        .class = {.struct_size = sizeof event->class,
                  .fields = fields.list,
                  .nr_fields = fields.count,
                  .probe_callback = (void (*)(void))write_event,
                  .signature = SIGNATURE,
                  .probe_desc = &probe->description},
        .description = {.struct_size = sizeof event->description,
                        .event_name = name,
                        .probe_desc = &probe->description,
                        .tp_class = &event->class},
    };
    probe->tracepoints[moment] = &event->tracepoint;
    probe->descriptions[moment] = &event->description;
}

struct probe *probe_make(struct arg_function *function)
{
    struct probe *probe = calloc(1, sizeof *probe);
    struct fields entry = fields_make(&function->events[ARGUMENTS_ENTRY]);
    struct fields exit = fields_make(&function->events[ARGUMENTS_EXIT]);
    if (probe && entry.list && exit.list) {
        describe(probe, ARGUMENTS_ENTRY, function->events[ARGUMENTS_ENTRY].name, entry);
        describe(probe, ARGUMENTS_EXIT, function->events[ARGUMENTS_EXIT].name, exit);
        probe->description = (struct lttng_ust_probe_desc){.struct_size = sizeof probe->description,
                                                           .provider_name = arg_provider_name,
                                                           .event_desc = probe->descriptions,
                                                           .nr_events = 2,
                                                           .major = LTTNG_UST_PROVIDER_MAJOR,
                                                           .minor = LTTNG_UST_PROVIDER_MINOR};
        probe->scratch_bytes = arg_max_untyped() + 1;
        struct probe *none = NULL;
        if (atomic_compare_exchange_strong(&function->probe, &none, probe))
            return probe;
    }
    fields_free(entry);
    fields_free(exit);
    free(probe);
    return function->probe;
}

/* Threads may race to here: LTTng makes one event of a description however often it is registered. */
NEVER_INLINE void register_probe(struct probe *probe)
{
    if (!lttng_begin_change()) {
        define_warning(IPROF_LOSS_DETAIL,
                       "some calls have no arguments: they came during exit, or from inside "
                       "dl_iterate_phdr");
        return;
    }
    if (lttng_ust_probe_register(&probe->description))
        lttng_ust_tracepoint_module_register(probe->tracepoints, 2);
    probe->registered = true;
    lttng_end_change();
}

static inline void fire(const struct probe *probe, enum arguments_moment moment, const void *payload,
                        size_t bytes)
{
    lttng_ust_urcu_read_lock();
    const struct lttng_ust_tracepoint_probe *listener =
        __atomic_load_n(&probe->events[moment].tracepoint.probes, __ATOMIC_ACQUIRE);
    for (; listener && listener->func; listener++)
        ((__typeof__(&write_event))listener->func)(listener->data, payload, bytes);
    lttng_ust_urcu_read_unlock();
}

void probe_emit(struct probe *probe, enum arguments_moment moment, const void *payload, size_t bytes,
                size_t *credit_bytes)
{
    bool is_registered = atomic_load_explicit(&probe->registered, memory_order_acquire);
    bool is_losing = atomic_load_explicit(&has_lost_event, memory_order_relaxed);
    size_t cost = bytes + EVENT_HEADER_BYTES;
    if (likely(is_registered && !is_losing && cost <= *credit_bytes)) {
        *credit_bytes -= cost;
        fire(probe, moment, payload, bytes);
        return;
    }
    size_t advance = is_losing || cost <= *credit_bytes ? 0 : CREDIT_BYTES;
    if (!emit_begin(bytes + advance))
        return;
    *credit_bytes += advance;
    if (!is_registered)
        register_probe(probe);
    fire(probe, moment, payload, bytes);
    emit_end();
}
