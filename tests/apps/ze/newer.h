/* What the test programs use of the Level Zero API beyond version 1.4. */
#ifndef NEWER_H
#define NEWER_H

#include <level_zero/ze_api.h>
#include <stdbool.h>

#define QUEUE_FLAG_IN_ORDER (1 << 1)
#define LIST_FLAG_IN_ORDER (1 << 3)
#define LIST_FLAG_CLONEABLE (1 << 4)
#define INIT_DESCRIPTION 0x20021
#define COUNTER_DESCRIPTION 0x2003a
#define COUNTER_FLAGS_USUAL 7 /* for both kinds of list, and visible to the host */
#define COUNTER_FLAG_STAMPS (1 << 4)

/* The descriptions for zeInitDrivers and for a counter-based event. */
struct flags_description {
    uint32_t stype;
    const void *pNext;
    uint32_t flags, more[2];
};

struct sizes {
    uint32_t x, y, z;
};

typedef ze_result_t init_drivers_function(uint32_t *count, ze_driver_handle_t *drivers,
                                          struct flags_description *description);
typedef ze_result_t counter_event_function(ze_context_handle_t context, ze_device_handle_t device,
                                           const struct flags_description *description,
                                           ze_event_handle_t *event);
typedef ze_result_t launch_function(ze_command_list_handle_t list, ze_kernel_handle_t kernel,
                                    ze_group_count_t counts, struct sizes sizes, void **arguments,
                                    const void *next, ze_event_handle_t signal, uint32_t wait_count,
                                    ze_event_handle_t *waits);
typedef ze_result_t append_lists_function(ze_command_list_handle_t immediate, uint32_t count,
                                          ze_command_list_handle_t *lists, ze_event_handle_t signal,
                                          uint32_t wait_count, ze_event_handle_t *waits);
typedef ze_result_t fill_function(ze_command_list_handle_t list, void *target, const void *pattern,
                                  size_t pattern_bytes, size_t bytes, const void *next,
                                  ze_event_handle_t signal, uint32_t wait_count, ze_event_handle_t *waits);
typedef ze_result_t clone_function(ze_command_list_handle_t list, ze_command_list_handle_t *clone);
typedef ze_result_t pool_flags_function(ze_event_pool_handle_t pool, ze_event_pool_flags_t *flags);
typedef ze_result_t import_function(ze_driver_handle_t driver, void *address, size_t bytes);
typedef ze_result_t release_function(ze_driver_handle_t driver, void *address);

#endif
