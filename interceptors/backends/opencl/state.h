/* What the OpenCL hooks know of the program's objects. */
#ifndef OPENCL_STATE_H
#define OPENCL_STATE_H

#include "pending.h"

/* Devices and queues are never freed: a command may complete after its queue was released. */

struct device {
    cl_device_id handle;
    uint32_t id;
    bool times_replays; /* the event of a command buffer covers its commands */
    uint32_t
        event_ns; /* what a command costs more with a profiled event, or 0 if that has not been measured */
    _Atomic int64_t clock_offset_ns; /* host time - device time */
};

struct queue {
    struct queue *older;
    uint32_t id;
    struct device *device;
    _Atomic bool hides_profiling; /* the program did not ask for it */
    _Atomic bool in_order;
    _Atomic bool has_wait_lists;  /* so a wait for it may be a wait for other queues too */
    _Atomic uint64_t latest_wait; /* the number of the last wait for several events that searched it */
    struct pending pending;
    bool list_replaced;
    size_t list_length;         /* of the program's property list, with its final 0 */
    cl_queue_properties list[]; /* that list, then the one that the driver got */
};

/* The list of all queues. It also keeps them reachable, for a leak checker in the program. */
extern struct queue *_Atomic newest_queue;

/* NULL when out of memory. */
struct device *device_of(cl_device_id handle);

/* The version of one of the device's extensions, or 0. */
cl_uint extension_version(cl_device_id device, const char *extension);

/* NULL for a queue that is not timed, and for a user event. */
struct queue *queue_of(cl_command_queue handle);
struct queue *queue_of_event(cl_event event);

/* Sets the operation's name, which is 0 if the kernel is filtered out, and its local and private memory. */
void kernel_describe(cl_kernel handle, cl_device_id device, struct iprof_operation *operation);
/* The id of its name, if that is known without asking the driver, or 0. */
uint32_t kernel_known_name(cl_kernel handle);
/* The kernel's name, to be freed, or NULL. */
char *kernel_symbol(cl_kernel kernel);

/* Whether a buffer or image lives in the host's memory, or an address in the device's. */
bool object_is_on_host(cl_mem object);
bool address_is_on_device(const void *address);

/* The program has waited for commands of this queue: collects them, and those that they waited for. */
void wait_ended(struct queue *queue, struct search search);

/* Before a reference count is read: a finished event that we still hold would show in it. */
void release_finished_events(void);

#endif
