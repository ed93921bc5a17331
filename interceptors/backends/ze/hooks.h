/* The hand-written part of the Level Zero wrappers. `annotations` says which functions get which hook, and
 * fills in its struct; a pointer to an argument lets the hook replace it. */
#ifndef ZE_HOOKS_H
#define ZE_HOOKS_H

#include "core/device/memory.h"
#include "prototypes.h"

#define ZE_HEADERS_MAJOR ZE_MAJOR_VERSION(ZE_API_VERSION_CURRENT)
#define ZE_HEADERS_MINOR ZE_MINOR_VERSION(ZE_API_VERSION_CURRENT)

/* tables.c */

struct ze_start {
    ze_result_t result;
};
void ze_start_after(struct call *call, struct ze_start *facts);

#define MOST_TABLE_ENTRIES 256
struct ze_table {
    ze_api_version_t version;
    void *table; /* points to the argument, whose type differs from table to table */
    void *given;
    void *entries[MOST_TABLE_ENTRIES];
};
void ze_table_before(struct call *call, struct ze_table *facts);
void ze_table_after(struct call *call, struct ze_table *facts);

/* lookup.c */

struct ze_lookup {
    const char *name;
    void **found;
};
void ze_lookup_after(struct call *call, struct ze_lookup *facts);

/* devices.c */

struct ze_devices {
    ze_device_handle_t parent;
    const uint32_t *count;
    const ze_device_handle_t *devices;
};
void ze_devices_after(struct call *call, struct ze_devices *facts);

/* lists.c */

struct ze_new_queue {
    ze_device_handle_t device;
    ze_command_queue_handle_t queue;
};
void ze_new_queue_after(struct call *call, struct ze_new_queue *facts);

struct ze_end_queue {
    ze_command_queue_handle_t queue;
};
void ze_end_queue_before(struct call *call, struct ze_end_queue *facts);

struct ze_new_list {
    ze_context_handle_t context;
    ze_device_handle_t device;
    const ze_command_list_desc_t *regular; /* one of these three */
    const ze_command_queue_desc_t *immediate;
    ze_command_list_handle_t original;
    ze_command_list_handle_t list;
};
void ze_new_list_after(struct call *call, struct ze_new_list *facts);

struct ze_end_list {
    ze_command_list_handle_t list;
    bool destroys;
    struct list *state;
};
void ze_end_list_before(struct call *call, struct ze_end_list *facts);
void ze_end_list_after(struct call *call, struct ze_end_list *facts);

struct ze_end_context {
    ze_context_handle_t context;
};
void ze_end_context_before(struct call *call, struct ze_end_context *facts);

struct ze_capture {
    bool begins;
};
void ze_capture_after(struct call *call, struct ze_capture *facts);

/* commands.c */

/* What becomes of a command's device time. */
enum fate {
    FATE_NONE, /* it has none, or none is wanted */
    FATE_TIMED,
    FATE_LOST,
    FATE_FILTERED,
    FATE_NOT_SAMPLED,
};

/* A command as it was appended. A regular list keeps these for its executions. */
struct step {
    enum fate fate;
    uint32_t operation;
    uint64_t bytes;
    enum iprof_direction direction;
    bool is_kernel, is_pageable;
    bool is_saved;           /* the list copies the stamps of `event` to the slot of `own` */
    ze_event_handle_t event; /* the program's, which it signals */
    uint32_t place;          /* among a reader's stamps */
    struct own_event *own;   /* unless `is_saved`, this has its stamps in place of `event` */
};

struct ze_command {
    ze_command_list_handle_t list;
    ze_event_handle_t *event;
    ze_result_t result;

    ze_kernel_handle_t kernel;
    const ze_group_count_t *groups; /* NULL if the device reads them */
    uint32_t group_size[3];         /* zeros for the kernel's own */

    const void *target, *source; /* NULL for an image */
    size_t bytes;
    const ze_copy_region_t *region;
    ze_image_handle_t image;
    const ze_image_region_t *pixels;

    struct list *state;
    struct step step;
    struct submission submission;
};
void ze_command_before(struct call *call, struct ze_command *facts);
void ze_command_after(struct call *call, struct ze_command *facts);

/* executions.c */

struct ze_execute {
    ze_command_queue_handle_t queue; /* one of these two */
    ze_command_list_handle_t immediate;
    ze_event_handle_t event;
    uint32_t *count;
    ze_command_list_handle_t **lists;

    uint32_t given_count;
    ze_command_list_handle_t *given_lists;
    ze_command_list_handle_t *with_readers;
    struct execution *executions; /* one for each given list */
    struct submission submission;
};
void ze_execute_before(struct call *call, struct ze_execute *facts);
void ze_execute_after(struct call *call, struct ze_execute *facts);

/* collector.c */

struct ze_wait {
    ze_result_t result;
};
void ze_wait_after(struct call *call, struct ze_wait *facts);

/* events.c */

struct ze_new_pool {
    const ze_event_pool_desc_t **description;
    ze_event_pool_handle_t pool;
    const ze_event_pool_desc_t *given;
    ze_event_pool_desc_t with_stamps;
};
void ze_new_pool_before(struct call *call, struct ze_new_pool *facts);
void ze_new_pool_after(struct call *call, struct ze_new_pool *facts);

struct ze_pool_flags {
    ze_event_pool_handle_t pool;
    ze_event_pool_flags_t *flags;
};
void ze_pool_flags_after(struct call *call, struct ze_pool_flags *facts);

struct ze_new_event {
    ze_event_pool_handle_t pool; /* NULL for a counter-based one */
    const void *counter_description;
    ze_event_handle_t event;
};
void ze_new_event_after(struct call *call, struct ze_new_event *facts);

enum event_change {
    EVENT_SIGNALLED,
    EVENT_RESET,
    EVENT_RESET_BY_HOST,
    EVENT_DESTROYED
};

struct ze_change_event {
    ze_command_list_handle_t list; /* NULL for the host */
    ze_event_handle_t event;
    enum event_change change;
};
void ze_change_event_before(struct call *call, struct ze_change_event *facts);

/* kernels.c */

struct ze_build {
    ze_device_handle_t device;
    const ze_module_desc_t *description;
};
void ze_build_after(struct call *call, struct ze_build *facts);

struct ze_new_kernel {
    const ze_kernel_desc_t *description;
    ze_kernel_handle_t kernel;
};
void ze_new_kernel_after(struct call *call, struct ze_new_kernel *facts);

struct ze_group_size {
    ze_kernel_handle_t kernel;
    uint32_t x, y, z;
};
void ze_group_size_after(struct call *call, struct ze_group_size *facts);

/* memory.c */

struct ze_allocate {
    ze_device_handle_t device;
    const void *address;
    uint64_t bytes;
    enum iprof_memory memory;
    bool is_handle;
};
void ze_allocate_after(struct call *call, struct ze_allocate *facts);

struct ze_new_image {
    ze_device_handle_t device; /* NULL for a view */
    const ze_image_desc_t *description;
    ze_image_handle_t image;
};
void ze_new_image_after(struct call *call, struct ze_new_image *facts);

struct ze_free {
    const void *address;
    struct pending_free pending;
};
void ze_free_before(struct call *call, struct ze_free *facts);
void ze_free_after(struct call *call, struct ze_free *facts);

#endif
