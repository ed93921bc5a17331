/* Writes events through LTTng within the run's budget, and keeps in shared memory those that it cannot take.
 */
#include "core/record/emit.h"

#include "core/record/arena.h"
#include "core/record/definitions.h"
#include "core/record/lttng.h"
#include "core/record/process.h"
#include "core/record/totals.h"
#include "iprof/clock.h"
#include "iprof/definition.h"

/* Threads draw on the budget in portions, to keep off its cache line. */
#define BUDGET_PORTION 4096
#define EVENT_HEADER_BYTES 8
/* What LTTng cannot take waits in shared memory for the launcher, up to this much. It is how calls get into
 * the trace while the dynamic linker is too busy to load LTTng, and after LTTng's destructor. */
#define MAX_HELD_BYTES (4u << 20)
/* Where LTTng is kept out, that is the whole timeline: two million calls. */
#define MAX_HELD_BYTES_WITHOUT_LTTNG (32u << 20)
/* Once half of MAX_HELD_BYTES is used, a thread waits this long for the linker rather than lose events. */
#define LINKER_WAIT_MS 2000

static _Atomic iprof_offset emitted_definitions; /* the newest that has been */
static _Atomic size_t held_bytes;

static THREAD_LOCAL uint64_t credit_bytes;
static THREAD_LOCAL uint64_t emit_start_ns;
static THREAD_LOCAL unsigned timeouts_in_a_row;

void emit_start(void)
{
    lttng_start(0);
}

static bool spend(size_t bytes)
{
    struct iprof_control *control = this_process.control;
    if (!process_records(IPROF_RECORD_DETAIL) || atomic_load_explicit(&control->closed, memory_order_relaxed))
        return false;
    bytes += EVENT_HEADER_BYTES;
    if (unlikely(credit_bytes < bytes)) {
        if (atomic_load_explicit(&control->detail_end_ns, memory_order_relaxed))
            return false;
        uint64_t portion = bytes > BUDGET_PORTION ? bytes : BUDGET_PORTION;
        if (atomic_fetch_add(&control->spent_bytes, portion) + portion > control->budget_bytes) {
            uint64_t unset = 0;
            atomic_compare_exchange_strong(&control->detail_end_ns, &unset, iprof_now_ns());
            return false;
        }
        credit_bytes += portion;
    }
    credit_bytes -= bytes;
    return true;
}

/* Definitions go into the detail too, so that it can be read even if the launcher never writes its summary.
 */
static void emit_new_definitions(const struct iprof_provider *provider)
{
    iprof_offset done = atomic_load_explicit(&emitted_definitions, memory_order_acquire);
    iprof_offset newest = atomic_load_explicit(&arena_header->definitions, memory_order_acquire);
    if (likely(newest == done) || !atomic_compare_exchange_strong(&emitted_definitions, &done, newest))
        return;
    for (iprof_offset offset = newest; offset != done;) {
        const struct iprof_definition *definition = arena_at(offset);
        union iprof_any_event event;
        if (iprof_event_is(definition->kind, IPROF_DEFINITION) && iprof_definition_unpack(definition, &event))
            provider->emit(definition->kind, &event);
        offset = definition->next;
    }
}

/* NULL if LTTng takes no event now. Otherwise emit_end() follows. */
static const struct iprof_provider *begin_event(void)
{
    const struct iprof_provider *provider = lttng_start(held_bytes > MAX_HELD_BYTES / 2 ? LINKER_WAIT_MS : 0);
    if (!provider || atomic_load_explicit(&arena_header->detail_stalled, memory_order_relaxed))
        return NULL;
    emit_start_ns = iprof_clock_ns(CLOCK_MONOTONIC_COARSE);
    emit_new_definitions(provider);
    return provider;
}

bool emit_begin(size_t bytes)
{
    return spend(bytes) && begin_event();
}

/* A full buffer that nobody empties costs every event a whole timeout. One slow event proves nothing: the
 * process may have been stopped. */
void emit_end(void)
{
    uint64_t took_ms = (iprof_clock_ns(CLOCK_MONOTONIC_COARSE) - emit_start_ns) / 1000000;
    if (likely(took_ms * 10 < this_process.control->blocking_ms * (uint64_t)9))
        timeouts_in_a_row = 0;
    else if (++timeouts_in_a_row == 2)
        atomic_store(&arena_header->detail_stalled, 1);
}

NEVER_INLINE void hold(enum iprof_event kind, const void *event)
{
    size_t limit = lttng_is_kept_out() ? MAX_HELD_BYTES_WITHOUT_LTTNG : MAX_HELD_BYTES;
    bool had_room = held_bytes < limit;
    size_t bytes = had_room ? define_event(kind, event) : 0;
    if (had_room && atomic_fetch_add(&held_bytes, bytes) + bytes >= limit && lttng_is_kept_out())
        define_warning(IPROF_LOSS_DETAIL,
                       "under ThreadSanitizer, a process's timeline ends after %u MiB of events",
                       MAX_HELD_BYTES_WITHOUT_LTTNG >> 20);
}

void emit_detail(enum iprof_event kind, void *event, size_t bytes)
{
    const void *outer = guest_begin_busy();
    if (spend(bytes)) {
        memcpy(event, &this_process.id, sizeof this_process.id);
        const struct iprof_provider *provider = begin_event();
        bool written = provider && provider->emit(kind, event);
        if (provider)
            emit_end();
        if (unlikely(!written))
            hold(kind, event);
    }
    guest_set_busy(outer);
}

void emit_counted(enum iprof_event kind, void *event, size_t bytes)
{
    totals_touch(IPROF_TOTAL_EVENTS, kind, 0, 0)[IPROF_COUNT]++;
    totals_commit();
    emit_detail(kind, event, bytes);
}

void emit_forget(void)
{
    atomic_store(&emitted_definitions, 0);
    atomic_store(&held_bytes, 0);
    credit_bytes = 0;
}
