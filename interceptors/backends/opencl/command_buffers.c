/* Follows the command buffers of cl_khr_command_buffer. A replay has one event, so it is timed as a whole,
 * under the names of its kernels. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/record/definitions.h"
#include "core/record/intern.h"
#include "state.h"

#define INCOMPATIBLE_COMMAND_QUEUE_KHR (-1140)
#define DEVICE_COMMAND_BUFFER_REQUIRED_QUEUE_PROPERTIES_KHR 0x12AA
/* Before this version, a replay's queues must have the same properties as those of the recording. */
#define RELAXED_QUEUES_VERSION CL_MAKE_VERSION(0, 9, 7)

#define NAMED_KERNELS 3

struct recording {
    char *kernels[NAMED_KERNELS]; /* the first distinct names, changed under guest_lock() */
    bool has_more_kernels;
    _Atomic uint32_t name; /* made at the first replay */
    cl_uint queue_count;
    cl_command_queue queues[];
};

static struct map recordings; /* an entry stays until its address is a new command buffer's */

/* Whether the driver would have refused the queue if we had not turned profiling on. */
static bool lacks_required_profiling(cl_command_queue handle)
{
    const struct queue *queue = queue_of(handle);
    cl_command_queue_properties required = 0;
    if (queue && queue->hides_profiling)
        (void)REAL(clGetDeviceInfo)(queue->device->handle,
                                    DEVICE_COMMAND_BUFFER_REQUIRED_QUEUE_PROPERTIES_KHR, sizeof required,
                                    &required, NULL);
    return required & CL_QUEUE_PROFILING_ENABLE;
}

static bool differ_in_profiling(cl_command_queue recorded, cl_command_queue replayed)
{
    const struct queue *first = queue_of(recorded);
    const struct queue *second = queue_of(replayed);
    return first && second && first->hides_profiling != second->hides_profiling &&
           extension_version(first->device->handle, "cl_khr_command_buffer") < RELAXED_QUEUES_VERSION;
}

bool cl_new_recording_instead(struct call *call, struct cl_new_recording *facts)
{
    (void)call;
    struct guest guest = guest_enter();
    bool is_refused = false;
    for (cl_uint i = 0; facts->queues && i < facts->queue_count; i++)
        is_refused |= lacks_required_profiling(facts->queues[i]);
    guest_leave(guest);
    if (is_refused)
        *facts->error = INCOMPATIBLE_COMMAND_QUEUE_KHR;
    return is_refused;
}

static void free_recording(struct recording *recording)
{
    for (int i = 0; recording && i < NAMED_KERNELS; i++)
        free(recording->kernels[i]);
    free(recording);
}

/* Takes over the name. */
static void add_kernel(struct recording *recording, char *name)
{
    guest_lock();
    int i = 0;
    while (i < NAMED_KERNELS && recording->kernels[i] && strcmp(recording->kernels[i], name) != 0)
        i++;
    recording->has_more_kernels |= i == NAMED_KERNELS;
    if (i < NAMED_KERNELS && !recording->kernels[i])
        recording->kernels[i] = name;
    else
        free(name);
    guest_unlock();
}

void cl_new_recording_after(struct call *call, struct cl_new_recording *facts)
{
    if (call->failed || !facts->queues || !facts->queue_count)
        return;
    size_t queue_bytes = facts->queue_count * sizeof *facts->queues;
    struct recording *recording = calloc(1, sizeof *recording + queue_bytes);
    if (recording) {
        recording->queue_count = facts->queue_count;
        memcpy(recording->queues, facts->queues, queue_bytes);
    }
    struct recording *stale = map_get(&recordings, (uintptr_t)facts->result);
    if (map_set(&recordings, (uintptr_t)facts->result, recording))
        free_recording(stale);
    else
        free_recording(recording);
}

void cl_record_kernel_after(struct call *call, struct cl_record_kernel *facts)
{
    struct recording *recording = call->failed ? NULL : map_get(&recordings, (uintptr_t)facts->buffer);
    char *name = recording ? kernel_symbol(facts->kernel) : NULL;
    if (name)
        add_kernel(recording, name);
}

/* "command buffer: first, second, third, ..." */
static void write_title(const struct recording *recording, char *title, size_t size)
{
    int length = snprintf(title, size, "command buffer");
    for (int i = 0; recording && i < NAMED_KERNELS && recording->kernels[i]; i++)
        length += snprintf(title + length, size - length, "%s%.80s", i ? ", " : ": ", recording->kernels[i]);
    if (recording && recording->has_more_kernels)
        snprintf(title + length, size - length, ", ...");
}

void cl_replay_before(struct call *call, struct cl_replay *facts)
{
    const struct recording *recording = map_get(&recordings, (uintptr_t)facts->buffer);
    bool has_queues = facts->queues && facts->queue_count;
    for (cl_uint i = 0; has_queues && recording && i < recording->queue_count && i < facts->queue_count; i++)
        facts->is_refused |= lacks_required_profiling(facts->queues[i]) ||
                             differ_in_profiling(recording->queues[i], facts->queues[i]);
    facts->command = (struct cl_command){
        .queue = has_queues  ? facts->queues[0]
                 : recording ? recording->queues[0]
                             : NULL,
        .event = facts->event,
        .wait_count = facts->wait_count,
    };
    cl_command_before(call, &facts->command);
}

bool cl_replay_instead(struct call *call, struct cl_replay *facts)
{
    (void)call;
    facts->result = INCOMPATIBLE_COMMAND_QUEUE_KHR;
    return facts->is_refused;
}

void cl_replay_after(struct call *call, struct cl_replay *facts)
{
    struct cl_command *command = &facts->command;
    if (!call->failed && command->timed_queue) {
        struct recording *recording = map_get(&recordings, (uintptr_t)facts->buffer);
        command->name = recording ? recording->name : 0;
        command->has_no_times = !command->timed_queue->device->times_replays;
        if (!command->name) {
            char title[32 + NAMED_KERNELS * 82];
            write_title(recording, title, sizeof title);
            command->name = intern_name(title, strlen(title));
            if (command->has_no_times)
                define_warning(IPROF_LOSS_TOTALS, "the driver gives no times for the replays of \"%s\"",
                               title);
        }
        if (recording)
            recording->name = command->name;
    }
    cl_command_after(call, command);
}
