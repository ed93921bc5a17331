/* What the files with the stand-in driver's entry points share. An entry point may leave out trailing
 * parameters. */
#ifndef STAND_IN_ENTRIES_H
#define STAND_IN_ENTRIES_H

#include <level_zero/ze_ddi.h>

#include "stand-in.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

#define OK ZE_RESULT_SUCCESS
#define NEW(handle) (*(handle) = create(sizeof **(handle)))
#define EVENTS ze_event_handle_t signal, uint32_t wait_count, ze_event_handle_t *waits

#define TABLE(name, type) \
    ze_result_t zeGet##name##ProcAddrTable(ze_api_version_t version, ze_##type##_dditable_t *table)
#define SET(name, function) table->pfn##name = (__typeof__(table->pfn##name))(void *)(function)
/* An entry that is newer than the oldest headers, by its place. */
#define SET_NEWER(minor, place, function)     \
    if (version >= ZE_MAKE_VERSION(1, minor)) \
    ((void **)table)[place] = (void *)(function)

extern _Atomic long objects; /* that are alive */
void *create(size_t bytes);
ze_result_t destroy(void *handle);
ze_result_t succeed(void);

bool is_allocated(const void *address);
void check_stamps(ze_event_handle_t event);

/* The extensions. */
ze_result_t create_counter_event(void *context, void *device, const struct flags_description *description,
                                 ze_event_handle_t *event);
ze_result_t append_lists(ze_command_list_handle_t list, uint32_t count, ze_command_list_handle_t *lists,
                         EVENTS);
ze_result_t fill_with_parameters(ze_command_list_handle_t list, void *target, const uint8_t *pattern,
                                 size_t pattern_bytes, size_t bytes, const void *next, EVENTS);

#endif
