/* Turns Kokkos's events into markers. A range is open while its kernel is launched, so the device's time is
 * counted under the label. The user's tool runs outside our ranges. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/guest/map.h"
#include "core/markers/markers.h"
#include "generated-kokkos.h"
#include "user_tool.h"

#define MAX_NAME_BYTES 512

/* The scopes of ranges. A program may leave a region open, but Kokkos ends its own operations in order. */
static const char regions, operations, sections;

static struct map section_labels;

static bool user_tool_wants_fences;
static void (*fence)(uint32_t device);

#define RECORD(statement)                           \
    do {                                            \
        if (!user_tool_depth && process_attach()) { \
            struct guest guest = guest_enter();     \
            statement;                              \
            guest_leave(guest);                     \
        }                                           \
    } while (0)

void kokkosp_init_library(int order, uint64_t version, uint32_t count, void *devices)
{
    if (user_tool_depth)
        PASS_ON(init_library, (order, version, count, devices));
    else
        user_tool_start(order, version, count, devices);
}

/* Unless its tool declines, Kokkos fences before every event of some kinds that the tool has a function for.
 * We have one for all of them, so we decline, and make only the fences that the user's tool would have
 * caused. */
void kokkosp_request_tool_settings(uint32_t count, struct tool_settings *settings)
{
    PASS_ON(request_tool_settings, (count, settings));
    user_tool_wants_fences = user_tool.is_loaded && settings->requires_global_fencing;
    settings->requires_global_fencing = false;
}

void kokkosp_provide_tool_programming_interface(uint32_t count, struct tool_interface interface)
{
    fence = interface.fence;
    PASS_ON(provide_tool_programming_interface, (count, interface));
}

static void fence_if(bool user_tool_listens)
{
    if (user_tool_listens && user_tool_wants_fences && fence && !user_tool_depth)
        fence(0);
}

#define OPERATION(kind, is_fenced)                                              \
    void kokkosp_begin_##kind(const char *label, uint32_t device, uint64_t *id) \
    {                                                                           \
        fence_if((is_fenced) && user_tool.begin_##kind);                        \
        PASS_ON(begin_##kind, (label, device, id));                             \
        RECORD(marker_push(&operations, label));                                \
    }                                                                           \
    void kokkosp_end_##kind(uint64_t id)                                        \
    {                                                                           \
        RECORD(marker_pop(&operations));                                        \
        fence_if((is_fenced) && user_tool.end_##kind);                          \
        PASS_ON(end_##kind, (id));                                              \
    }
OPERATION(parallel_for, true)
OPERATION(parallel_reduce, true)
OPERATION(parallel_scan, true)
OPERATION(fence, false)

void kokkosp_push_profile_region(const char *label)
{
    fence_if(user_tool.push_profile_region);
    PASS_ON(push_profile_region, (label));
    RECORD(marker_push(&regions, label));
}

void kokkosp_pop_profile_region(void)
{
    RECORD(marker_pop(&regions));
    fence_if(user_tool.pop_profile_region);
    PASS_ON(pop_profile_region, ());
}

void kokkosp_profile_event(const char *label)
{
    RECORD(marker_mark(label));
    PASS_ON(profile_event, (label));
}

static void mark_memory(const char *what, const struct space *space, const char *label, uint64_t bytes)
{
    char name[MAX_NAME_BYTES];
    snprintf(name, sizeof name, "%s %.400s (%.64s, %" PRIu64 " B)", what, label, space->name, bytes);
    marker_mark(name);
}

void kokkosp_allocate_data(struct space space, const char *label, const void *address, uint64_t bytes)
{
    RECORD(mark_memory("allocate", &space, label, bytes));
    PASS_ON(allocate_data, (space, label, address, bytes));
}

void kokkosp_deallocate_data(struct space space, const char *label, const void *address, uint64_t bytes)
{
    RECORD(mark_memory("deallocate", &space, label, bytes));
    PASS_ON(deallocate_data, (space, label, address, bytes));
}

static void push_copy(const struct space *to, const char *to_label, const struct space *from,
                      const char *from_label)
{
    char name[MAX_NAME_BYTES];
    snprintf(name, sizeof name, "deep_copy %.180s (%.64s) to %.180s (%.64s)", from_label, from->name,
             to_label, to->name);
    marker_push(&operations, name);
}

void kokkosp_begin_deep_copy(struct space to, const char *to_label, const void *target, struct space from,
                             const char *from_label, const void *source, uint64_t bytes)
{
    PASS_ON(begin_deep_copy, (to, to_label, target, from, from_label, source, bytes));
    RECORD(push_copy(&to, to_label, &from, from_label));
}

void kokkosp_end_deep_copy(void)
{
    RECORD(marker_pop(&operations));
    PASS_ON(end_deep_copy, ());
}

/* With a NULL label, forgets the section. */
static void name_section(uint32_t id, const char *label)
{
    uint64_t key = (uint64_t)id + 1;
    char *old = map_get(&section_labels, key), *copy = label ? strdup(label) : NULL;
    free(map_set(&section_labels, key, copy) ? old : copy);
}

void kokkosp_create_profile_section(const char *label, uint32_t *id)
{
    static _Atomic uint32_t last_id;
    if (!user_tool.create_profile_section)
        *id = ++last_id;
    PASS_ON(create_profile_section, (label, id));
    RECORD(name_section(*id, label));
}

void kokkosp_start_profile_section(uint32_t id)
{
    PASS_ON(start_profile_section, (id));
    RECORD(marker_start(&sections, id, map_get(&section_labels, (uint64_t)id + 1)));
}

void kokkosp_stop_profile_section(uint32_t id)
{
    RECORD(marker_stop(&sections, id));
    PASS_ON(stop_profile_section, (id));
}

void kokkosp_destroy_profile_section(uint32_t id)
{
    RECORD(name_section(id, NULL));
    PASS_ON(destroy_profile_section, (id));
}
