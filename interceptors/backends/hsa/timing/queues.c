/* Makes each queue that the program asks for an intercept queue, and keeps our state for it. */
#include "timing/queues.h"

#include <stdlib.h>

#include "core/link/modules.h"
#include "core/record/definitions.h"
#include "generated-hsa.h"
#include "hardware/pc_pauses.h"
#include "hardware/pc_sampling.h"

static struct map by_handle;
static struct queue *all_queues; /* under guest_lock() */
static pthread_mutex_t cooperative_lock = PTHREAD_MUTEX_INITIALIZER;
bool queues_come_from_a_tool;

/* During a traced call that creates a queue. */
static THREAD_LOCAL unsigned creator;
static THREAD_LOCAL bool was_seen;

struct queue *queue_of(const hsa_queue_t *handle)
{
    return map_get(&by_handle, (uintptr_t)handle);
}

void hsa_new_queue_before(struct call *call, struct hsa_new_queue *facts)
{
    (void)facts;
    creator = call->caller;
    was_seen = false;
}

void hsa_new_queue_after(struct call *call, struct hsa_new_queue *facts)
{
    (void)facts;
    creator = IPROF_CALLER_PROGRAM;
    if (was_seen || call->failed || !process_records(IPROF_RECORD_DEVICES) || caller_is_opencl(call->caller))
        return;
    if (rocr_is_up)
        define_warning(IPROF_LOSS_TOTALS, "a GPU queue was created past iprof-c's hook, by another tool or a "
                                          "newer HSA function: its kernels are missing");
    else
        define_warning(
            IPROF_LOSS_TOTALS,
            "a GPU queue was created, but the HSA runtime never called iprof-c's hook: its kernels "
            "are missing. Keep HSA_TOOLS_LIB and HSA_TOOLS_ROCPROFILER_V1_TOOLS as iprof-c sets them");
}

static void free_queue(struct queue *queue)
{
    pacing_stop(&queue->pacing);
    if (queue->pending_list)
        pending_list_close(queue->pending_list);
    counter_slots_cancel(queue);
    pc_pauses_end_queue(queue);
    if (queue->window) {
        window_close(queue->window);
        window_free(queue->window);
    }
    free(queue->rewritten);
    free(queue);
}

static bool attach(struct gpu *gpu, hsa_queue_t *handle)
{
    static uint32_t queue_count;
    /* Producers reserve a slot first, and only then wait for the ring to have room. */
    uint64_t reservation_count = 2 * (uint64_t)handle->size;
    struct queue *queue = calloc(1, sizeof *queue + reservation_count * sizeof *queue->reservations);
    if (!queue)
        return false;
    queue->handle = handle;
    queue->gpu = gpu;
    bool has_window = rocr_age >= ROCR_FROM_7;
    /* A counted kernel may have to wait for those before it, which must have been passed on by then. */
    uint32_t batch =
        has_window && !gpu->counting ? (handle->size + WINDOWS_PER_RING - 1) / WINDOWS_PER_RING : 1;
    if (!(queue->pending_list = pending_list_open()) ||
        (has_window && !(queue->window = window_open(handle, batch))) || !packets_make_room(queue, batch) ||
        rocr.intercept_register(handle, packets_handle, queue) != HSA_STATUS_SUCCESS) {
        free_queue(queue);
        return false;
    }
    pacing_start(&queue->pacing, handle->size, gpu->counting ? MAX_REWRITE : TIMED_REWRITE);
    queue->creator = creator;
    queue->reservation_count = reservation_count;
    rocr.hsa_amd_profiling_set_profiler_enabled(handle, 1);
    pc_sampling_note_queue(queue);

    guest_lock();
    queue->number = ++queue_count;
    queue->next = all_queues;
    all_queues = queue;
    map_set(&by_handle, (uintptr_t)handle, queue);
    guest_unlock();
    return true;
}

/* The OpenCL wrappers time the kernels of AMD's OpenCL themselves. */
static struct gpu *gpu_to_time(hsa_agent_t agent)
{
    return rocr_is_up && !caller_is_opencl(creator) ? gpu_of(agent) : NULL;
}

bool queues_are_timed(hsa_agent_t agent)
{
    was_seen = true;
    return gpu_to_time(agent) != NULL;
}

void queue_warn_untimed(void)
{
    struct guest guest = guest_enter();
    define_warning(IPROF_LOSS_TOTALS, "a GPU queue could not be intercepted: its kernels are missing. If "
                                      "another HSA tool is loaded, run without it");
    guest_leave(guest);
}

static hsa_status_t adopt(hsa_status_t status, hsa_agent_t agent, hsa_queue_t **handle)
{
    was_seen = true;
    struct gpu *gpu = status == HSA_STATUS_SUCCESS && handle ? gpu_to_time(agent) : NULL;
    struct guest guest = guest_enter();
    if (gpu && !attach(gpu, *handle))
        queue_warn_untimed();
    guest_leave(guest);
    return status;
}

void queue_join(hsa_agent_t agent, hsa_queue_t *handle)
{
    adopt(HSA_STATUS_SUCCESS, agent, &handle);
}

/* ROCr runs the newest handler first. */
static hsa_status_t register_later_handler(hsa_queue_t *handle, packet_handler handler, void *data)
{
    hsa_status_t status = rocr.intercept_register(handle, handler, data);
    struct queue *queue = status == HSA_STATUS_SUCCESS ? queue_of(handle) : NULL;
    return queue ? rocr.intercept_register(handle, packets_count, queue) : status;
}

/* For a tool that is loaded after us and makes intercept queues of its own: we see what it writes. */
static hsa_status_t create_intercept_queue(hsa_agent_t agent, uint32_t size, hsa_queue_type32_t type,
                                           queue_error_callback callback, void *data, uint32_t private_bytes,
                                           uint32_t group_bytes, hsa_queue_t **handle)
{
    return adopt(rocr.intercept_create(agent, size, type, callback, data, private_bytes, group_bytes, handle),
                 agent, handle);
}

hsa_status_t queue_create(hsa_agent_t agent, uint32_t size, hsa_queue_type32_t type,
                          queue_error_callback callback, void *data, uint32_t private_bytes,
                          uint32_t group_bytes, hsa_queue_t **handle)
{
    struct gpu *gpu = handle ? gpu_to_time(agent) : NULL;
    /* An intercept queue cannot be smaller than 3 packets, a size that the GPU's own refuses too. */
    bool intercepts = gpu && !queues_come_from_a_tool && size >= 3;
    queue_creator *create = intercepts ? rocr.intercept_create : rocr.hsa_queue_create;
    if (!intercepts || type != HSA_QUEUE_TYPE_COOPERATIVE)
        return adopt(create(agent, size, type, callback, data, private_bytes, group_bytes, handle), agent,
                     handle);

    /* A GPU has one cooperative queue, which ROCr shares out. An intercept queue would free it when
     * destroyed, so there is one of those too, for good. */
    hsa_status_t status = HSA_STATUS_SUCCESS;
    was_seen = true;
    pthread_mutex_lock(&cooperative_lock);
    if (gpu->cooperative_queue)
        *handle = gpu->cooperative_queue;
    else
        status = adopt(create(agent, size, type, callback, data, private_bytes, group_bytes, handle), agent,
                       handle);
    if (status == HSA_STATUS_SUCCESS) {
        gpu->cooperative_queue = *handle;
        gpu->cooperative_users++;
    }
    pthread_mutex_unlock(&cooperative_lock);
    return status;
}

static void detach(struct queue *queue)
{
    guest_lock();
    map_set(&by_handle, (uintptr_t)queue->handle, NULL);
    struct queue **link = &all_queues;
    while (*link != queue)
        link = &(*link)->next;
    *link = queue->next;
    guest_unlock();
    if (queue->window)
        window_close(queue->window);
}

hsa_status_t queue_destroy(hsa_queue_t *handle)
{
    struct queue *queue = rocr_is_up ? queue_of(handle) : NULL;
    if (!queue)
        return rocr.hsa_queue_destroy(handle);
    if (handle == queue->gpu->cooperative_queue) {
        pthread_mutex_lock(&cooperative_lock);
        queue->gpu->cooperative_users -= queue->gpu->cooperative_users > 0;
        pthread_mutex_unlock(&cooperative_lock);
        return HSA_STATUS_SUCCESS;
    }

    /* Afterwards, the handle may already be another thread's new queue. */
    struct guest guest = guest_enter();
    detach(queue);
    hsa_status_t status = rocr.hsa_queue_destroy(handle);
    free_queue(queue);
    guest_leave(guest);
    return status;
}

/* ROCr takes the destruction of a counted queue for its release. */
static hsa_status_t destroy_any_queue(hsa_queue_t *handle)
{
    hsa_status_t status;
    return rocr_is_up && counted_queue_release(handle, &status) ? status : queue_destroy(handle);
}

static hsa_status_t keep_profiling(hsa_queue_t *handle, int enable)
{
    return rocr.hsa_amd_profiling_set_profiler_enabled(handle, enable || queue_of(handle));
}

static uint64_t count_backlog(void)
{
    uint64_t backlog = 0;
    guest_lock();
    for (const struct queue *queue = all_queues; queue; queue = queue->next) {
        uint64_t taken = queue->batch_end, reserved = reservations_end(queue);
        if (reserved > taken && packet_is_written(queue, taken))
            backlog += reserved - taken;
    }
    guest_unlock();
    return backlog;
}

void queues_load(void)
{
    /* Its queues must keep reaching it. If they are intercept queues, we join in. */
    struct module module;
    queues_come_from_a_tool =
        module_at(rocr.hsa_queue_create, &module) && module_runtime(&module) != THIS_API;

    ROCR_REPLACE(hsa_queue_create, queue_create);
    ROCR_REPLACE(intercept_create, create_intercept_queue);
    ROCR_REPLACE(hsa_queue_destroy, destroy_any_queue);
    ROCR_REPLACE(intercept_register, register_later_handler);
    ROCR_REPLACE(hsa_amd_profiling_set_profiler_enabled, keep_profiling);
    reservations_load();
    descriptor_queues_load();
    counted_queues_load();
    collector_backlog = count_backlog;
}

/* ROCr 7 crashes at shutdown if the cooperative queue is still lent out, as it is to our intercept queue.
 * Borrowing it once more gives us its own handle, with which both loans can be ended. */
static void return_cooperative_queue(struct gpu *gpu)
{
    hsa_queue_t *own_handle;
    if (!gpu->cooperative_queue || gpu->cooperative_users ||
        rocr.hsa_queue_create(gpu->agent, gpu->cooperative_queue->size, HSA_QUEUE_TYPE_COOPERATIVE, NULL,
                              NULL, UINT32_MAX, UINT32_MAX, &own_handle) != HSA_STATUS_SUCCESS)
        return;
    struct queue *queue = queue_of(gpu->cooperative_queue);
    if (queue)
        detach(queue);
    gpu->cooperative_queue = NULL;
    rocr.hsa_queue_destroy(own_handle);
    rocr.hsa_queue_destroy(own_handle);
}

void queues_trim(void)
{
    counted_queues_trim();
    pthread_mutex_lock(&cooperative_lock);
    for (uint32_t i = 0; i < gpu_count() && rocr_age >= ROCR_FROM_7; i++)
        return_cooperative_queue(gpu_at(i));
    pthread_mutex_unlock(&cooperative_lock);
}

/* A queue that was never destroyed keeps its struct, which its handler still points to. */
void queues_unload(void)
{
    counted_queues_unload();
    while (all_queues)
        detach(all_queues);
}
