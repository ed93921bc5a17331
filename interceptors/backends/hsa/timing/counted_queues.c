/* hsa_amd_counted_queue_acquire(), which shares a few queues among many users. ROCr makes those queues out of
 * any tool's sight, so they are made here instead, by its rules: up to GPU_MAX_HW_QUEUES for each GPU and
 * priority, then the least used one, and none is destroyed before the runtime shuts down. */
#include <stdlib.h>

#include "timing/queues.h"

#define QUEUE_PACKETS 16384
#define DEFAULT_MOST_QUEUES 4

/* Of hsa_queue_info_attribute_t. */
#define INFO_USE_COUNT 2
#define INFO_HARDWARE_ID 3

struct counted_queue {
    hsa_queue_t *handle;
    hsa_agent_t agent;
    hsa_amd_queue_priority_t priority;
    uint32_t users;
    struct counted_queue *next;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct counted_queue *counted_queues;

static struct counted_queue *find(const hsa_queue_t *handle)
{
    struct counted_queue *queue = counted_queues;
    while (queue && queue->handle != handle)
        queue = queue->next;
    return queue;
}

/* NULL if there is room for a new one. */
static struct counted_queue *queue_to_share(hsa_agent_t agent, hsa_amd_queue_priority_t priority)
{
    const char *setting = getenv("GPU_MAX_HW_QUEUES");
    unsigned long most = setting ? strtoul(setting, NULL, 10) : 0, count = 0;
    struct counted_queue *least_used = NULL;
    for (struct counted_queue *queue = counted_queues; queue; queue = queue->next) {
        if (queue->agent.handle != agent.handle || queue->priority != priority)
            continue;
        count++;
        if (!least_used || queue->users <= least_used->users)
            least_used = queue;
    }
    return count >= (most ? most : DEFAULT_MOST_QUEUES) ? least_used : NULL;
}

static struct counted_queue *add_queue(hsa_agent_t agent, hsa_queue_type_t type,
                                       hsa_amd_queue_priority_t priority, queue_error_callback callback,
                                       void *data)
{
    struct counted_queue *queue = calloc(1, sizeof *queue);
    /* If only the priority fails, the queue stays unused: see descriptor_queues.c for why it is not
     * destroyed. */
    if (!queue ||
        queue_create(agent, QUEUE_PACKETS, type, callback, data, UINT32_MAX, UINT32_MAX, &queue->handle) !=
            HSA_STATUS_SUCCESS ||
        rocr.hsa_amd_queue_set_priority(queue->handle, priority) != HSA_STATUS_SUCCESS) {
        free(queue);
        return NULL;
    }
    queue->agent = agent;
    queue->priority = priority;
    queue->next = counted_queues;
    return counted_queues = queue;
}

static hsa_status_t acquire(hsa_agent_t agent, hsa_queue_type_t type, hsa_amd_queue_priority_t priority,
                            queue_error_callback callback, void *data, uint64_t flags, hsa_queue_t **handle)
{
    bool is_timed = queues_are_timed(agent);
    /* ROCr answers whatever is wrong or new. */
    if (is_timed && handle && type == HSA_QUEUE_TYPE_MULTI && !flags &&
        priority <= HSA_AMD_QUEUE_PRIORITY_HIGH) {
        pthread_mutex_lock(&lock);
        struct counted_queue *queue = queue_to_share(agent, priority);
        if (queue || (queue = add_queue(agent, type, priority, callback, data))) {
            queue->users++;
            *handle = queue->handle;
        }
        pthread_mutex_unlock(&lock);
        if (queue)
            return HSA_STATUS_SUCCESS;
    }
    hsa_status_t status = rocr.counted_queue_acquire(agent, type, priority, callback, data, flags, handle);
    if (is_timed && status == HSA_STATUS_SUCCESS)
        queue_warn_untimed();
    return status;
}

bool counted_queue_release(const hsa_queue_t *handle, hsa_status_t *status)
{
    pthread_mutex_lock(&lock);
    struct counted_queue *queue = find(handle);
    *status = queue && queue->users ? HSA_STATUS_SUCCESS : HSA_STATUS_ERROR;
    if (*status == HSA_STATUS_SUCCESS)
        queue->users--;
    pthread_mutex_unlock(&lock);
    return queue != NULL;
}

static hsa_status_t release(hsa_queue_t *handle)
{
    hsa_status_t status;
    return counted_queue_release(handle, &status) ? status : rocr.counted_queue_release(handle);
}

static hsa_status_t get_info(hsa_queue_t *handle, int attribute, void *value)
{
    pthread_mutex_lock(&lock);
    const struct counted_queue *queue = find(handle);
    uint32_t users = queue ? queue->users : 0;
    pthread_mutex_unlock(&lock);
    if (!queue || !value || (attribute != INFO_USE_COUNT && attribute != INFO_HARDWARE_ID))
        return rocr.queue_get_info(handle, attribute, value);
    if (!users)
        return HSA_STATUS_ERROR_INVALID_ARGUMENT;
    *(uint32_t *)value = attribute == INFO_USE_COUNT ? users : (uint32_t)handle->id;
    return HSA_STATUS_SUCCESS;
}

void counted_queues_load(void)
{
    if (!rocr.counted_queue_acquire)
        return;
    ROCR_REPLACE(counted_queue_acquire, acquire);
    ROCR_REPLACE(counted_queue_release, release);
    ROCR_REPLACE(queue_get_info, get_info);
}

void counted_queues_trim(void)
{
    struct counted_queue *unused = NULL;
    pthread_mutex_lock(&lock);
    for (struct counted_queue **link = &counted_queues, *queue; (queue = *link);) {
        if (queue->users) {
            link = &queue->next;
            continue;
        }
        *link = queue->next;
        queue->next = unused;
        unused = queue;
    }
    pthread_mutex_unlock(&lock);
    /* This waits for ROCr's event thread, which may want the lock. */
    for (struct counted_queue *queue; (queue = unused); free(queue)) {
        unused = queue->next;
        queue_destroy(queue->handle);
    }
}

void counted_queues_unload(void)
{
    for (struct counted_queue *queue; (queue = counted_queues); free(queue))
        counted_queues = queue->next;
}
