/* Counts the bytes that calls move, and keeps the live allocations by address. */
#include "core/device/memory.h"

#include <search.h>
#include <stdlib.h>

#include "core/record/emit.h"
#include "core/record/totals.h"
#include "iprof/clock.h"

struct known_allocation {
    struct allocation allocation; /* first, so that the tree is searched with a bare one */
    uint16_t function;            /* that made it */
};

static void *allocations; /* a tsearch tree of those, under guest_lock() */

static _Atomic uint64_t changes; /* of that tree */

void memory_transferred(const struct call *call, enum iprof_direction direction, uint64_t bytes,
                        unsigned flags)
{
    if (!call->recorded)
        return;
    uint64_t *total = totals_touch(IPROF_TOTAL_TRAFFIC, call->function, call->caller, direction);
    total[IPROF_COUNT]++;
    total[IPROF_BYTES] += bytes;
    iprof_total_extremes(total, bytes);
    EMIT(transfer, .thread = call->thread, .call = call->number, .direction = direction, .flags = flags,
         .bytes = bytes);
}

void memory_paged(struct iprof_paging event)
{
    if (process_is_paused())
        return;
    uint64_t *total = totals_touch(IPROF_TOTAL_PAGING, event.kind, event.device, 0);
    total[IPROF_COUNT]++;
    total[IPROF_TIME] += event.end_ns - event.start_ns;
    total[IPROF_BYTES] += event.bytes;
    total[IPROF_FAILED] += (event.flags & IPROF_PAGING_HALF) != 0;
    emit_counted(IPROF_EVENT_paging, &event, sizeof event);
}

static uintptr_t end_of(const struct allocation *allocation)
{
    return allocation->address + (allocation->is_handle || !allocation->bytes ? 1 : allocation->bytes);
}

/* Ranges that overlap are equal. */
static int compare_ranges(const void *left, const void *right)
{
    const struct allocation *a = left;
    const struct allocation *b = right;
    return (a->address >= end_of(b)) - (b->address >= end_of(a));
}

static void emit_change(struct origin origin, const struct allocation *allocation, int64_t bytes,
                        uint64_t time_ns)
{
    if (!allocation->unlisted)
        EMIT(allocation, .thread = origin.has_call ? origin.thread : 0, .call = origin.call,
             .device = allocation->device, .memory = allocation->memory, .address = allocation->address,
             .bytes = bytes, .time_ns = time_ns);
}

static bool only_maps(uint16_t function)
{
    const struct api *api = loaded_apis[iprof_function_api(function)];
    return api->functions[function % (1 << IPROF_FUNCTION_BITS)].class_ == IPROF_CLASS_MAP;
}

static bool is_part_of(const struct known_allocation *added, const struct known_allocation *old)
{
    return only_maps(added->function) ||
           (iprof_function_api(added->function) != iprof_function_api(old->function) &&
            !only_maps(old->function) && added->allocation.address >= old->allocation.address &&
            end_of(&added->allocation) <= end_of(&old->allocation));
}

/* Puts `added` into the tree, after ending each stale allocation that is in its way. False if it is not put
 * in.
 */
static bool insert(struct known_allocation *added)
{
    for (;;) {
        guest_lock();
        struct known_allocation **node = tsearch(added, &allocations, compare_ranges);
        struct known_allocation *found = node ? *node : NULL;
        bool is_stale = found && found != added && !is_part_of(added, found);
        if (is_stale)
            tdelete(found, &allocations, compare_ranges);
        changes++;
        guest_unlock();
        if (!is_stale)
            return found == added;
        memory_free_end((struct origin){0}, (struct pending_free){found, iprof_now_ns()}, false);
    }
}

void memory_allocated(struct origin origin, uint16_t function, struct allocation allocation)
{
    struct known_allocation *known = allocation.address ? malloc(sizeof *known) : NULL;
    if (!known)
        return;
    allocation.unlisted |= process_is_paused();
    *known = (struct known_allocation){allocation, function};
    if (insert(known))
        emit_change(origin, &allocation, (int64_t)allocation.bytes, iprof_now_ns());
    else
        free(known);
}

struct pending_free memory_free_begin(uintptr_t address)
{
    struct allocation key = {.address = address};
    guest_lock();
    struct known_allocation **node = tfind(&key, &allocations, compare_ranges);
    struct known_allocation *known = node && (*node)->allocation.address == address ? *node : NULL;
    if (known)
        tdelete(&key, &allocations, compare_ranges);
    changes += known != NULL;
    guest_unlock();
    return (struct pending_free){known, known ? iprof_now_ns() : 0};
}

void memory_free_end(struct origin origin, struct pending_free pending, bool failed)
{
    struct known_allocation *known = pending.known;
    if (!known || (failed && insert(known)))
        return;
    emit_change(origin, &known->allocation, -(int64_t)known->allocation.bytes, pending.time_ns);
    free(known);
}

bool memory_find(const void *address, struct allocation *found)
{
    struct allocation key = {.address = (uintptr_t)address};
    guest_lock();
    struct allocation **node = tfind(&key, &allocations, compare_ranges);
    if (node)
        *found = **node;
    guest_unlock();
    return node != NULL;
}

NEVER_INLINE bool find_on_device(const void *address)
{
    struct allocation found;
    return memory_find(address, &found) && found.memory != IPROF_MEMORY_PINNED && !found.is_handle;
}

/* A program sends from the same few buffers again and again, and then this takes no lock. */
bool memory_is_on_device(const void *address)
{
    static THREAD_LOCAL struct {
        const void *address;
        uint64_t changes_and_answer;
    } recent[16];
    uint64_t now = atomic_load_explicit(&changes, memory_order_acquire);
    if (likely(!now))
        return false;
    __typeof__(&recent[0]) entry = &recent[(uintptr_t)address * 0x9e3779b97f4a7c15 >> 60];
    if (entry->address != address || entry->changes_and_answer >> 1 != now)
        *entry = (__typeof__(*entry)){address, now << 1 | find_on_device(address)};
    return entry->changes_and_answer & 1;
}
