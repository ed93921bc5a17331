/* What the OpenCL hooks know of the program's objects. */
#ifndef OPENCL_STATE_H
#define OPENCL_STATE_H

#include "core/device/device.h"
#include "generated-cl.h"

/* These are never freed: a command may complete after its queue was released. */

struct device {
    uint32_t id;
    _Atomic int64_t clock_offset_ns; /* host time - device time */
};

struct queue {
    struct queue *older; /* all are listed, since a leak checker in the program must reach them */
    uint32_t id;
    struct device *device;
    _Atomic bool hides_profiling; /* the program did not ask for it */
    _Atomic bool in_order;
    _Atomic uint64_t pending; /* commands whose times are awaited */
    struct command *_Atomic latest;
    bool list_replaced;
    size_t list_length;         /* of the program's property list, with its final 0 */
    cl_queue_properties list[]; /* that list, then the one that the driver got */
};

/* NULL when out of memory. */
struct device *device_of(cl_device_id handle);

/* NULL for a queue that is not timed. */
struct queue *queue_of(cl_command_queue handle);

/* The id of the kernel's name, or 0 if it is filtered out. */
uint32_t kernel_name(cl_kernel kernel);

/* Times a command that was enqueued between submission.submit_ns and now. It holds no reference to the event.
 */
void pending_add(struct queue *queue, cl_event event, struct submission submission);

/* The queue's commands are known to be complete: collects those whose callback has yet to come. */
void pending_collect(struct queue *queue);

#endif
