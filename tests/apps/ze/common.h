/* What the Level Zero test programs share: the first device, with a context and the kernels of spirv.c. */
#ifndef COMMON_H
#define COMMON_H

#include <stdio.h>
#include <stdlib.h>

#include "newer.h"

#define CHECK(call) check(call, #call)
#define FOR_EVER UINT64_MAX

extern const uint32_t spirv[];
extern const size_t spirv_bytes;

extern ze_driver_handle_t driver;
extern ze_device_handle_t device;
extern ze_context_handle_t context;
extern ze_module_handle_t module;

void check(ze_result_t status, const char *call);

/* Calls zeInit, unless `driver` is set. */
void open_device(void);
void close_device(void);

ze_module_handle_t new_module(void);
/* With groups of 8 x 2 x 1, and `out` for its first argument unless that is NULL. */
ze_kernel_handle_t new_kernel(const char *name, void *out);
/* Of 3 x 1 x 1 groups. */
void launch(ze_command_list_handle_t list, ze_kernel_handle_t kernel, uint32_t n, ze_event_handle_t signal);

ze_command_list_handle_t new_immediate_list(uint32_t ordinal, ze_command_queue_flags_t flags);
ze_command_list_handle_t new_regular_list(uint32_t ordinal, ze_command_list_flags_t flags);
ze_command_queue_handle_t new_queue(uint32_t ordinal);
ze_event_pool_handle_t new_pool(ze_event_pool_flags_t flags);
ze_event_handle_t new_event(ze_event_pool_handle_t pool);
void *new_memory(ze_memory_type_t type, size_t bytes);

/* Waits for an immediate list, by a barrier with an event. */
void finish(ze_command_list_handle_t list);

#endif
