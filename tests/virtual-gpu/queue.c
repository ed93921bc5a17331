/* The ioctls that create and destroy queues, and the waits that both packet processors share. */
#include "queue.h"

#include "clock.h"
#include "config.h"
#include "log.h"
#include "memory.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/prctl.h>

enum {
    TYPE_PM4 = 0,
    TYPE_AQL = 2,
    SHORTEST_NAP_NS = 20000,
    LONGEST_NAP_NS = 10000000
};

static struct queue *queues[DOORBELLS_PER_GPU]; /* by id, which is also the doorbell's slot */
static unsigned queues_created;
static pthread_mutex_t lock;

void queues_open(void)
{
    memset(queues, 0, sizeof queues);
    pthread_mutex_init(&lock, NULL);
}

bool queue_nap(const struct queue *queue, uint64_t since_ns)
{
    sleep_ns(MIN(SHORTEST_NAP_NS + (now_ns() - since_ns) / 8, LONGEST_NAP_NS));
    return !queue->destroyed;
}

bool queue_wait_until(const struct queue *queue, uint64_t end_ns)
{
    for (uint64_t now; (now = now_ns()) < end_ns;) {
        if (queue->destroyed)
            return false;
        if (end_ns - now > SHORTEST_NAP_NS)
            sleep_ns(MIN(end_ns - now, LONGEST_NAP_NS));
    }
    return true;
}

void queue_poll(const struct queue *queue, uint64_t address, uint32_t value, uint32_t mask)
{
    const _Atomic uint32_t *polled = memory_at(address, sizeof *polled);
    uint64_t since = now_ns();
    while ((*polled & mask) != value && queue_nap(queue, since))
        continue;
}

uint64_t transfer_ns(uint64_t bytes)
{
    return 2000 + bytes / 50;
}

static void *run(void *argument)
{
    struct queue *queue = argument;
    prctl(PR_SET_NAME, queue->is_sdma ? "vgpu-sdma" : "vgpu-aql");
    prctl(PR_SET_TIMERSLACK, 1);
    (queue->is_sdma ? sdma_run : aql_run)(queue);
    return NULL;
}

/* A GPU takes none of the program's signals. */
static int start(struct queue *queue)
{
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    int error = pthread_create(&queue->thread, NULL, run, queue);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return error;
}

int ioctl_create_queue(void *argument)
{
    struct {
        uint64_t ring, write_index, read_index, doorbell_offset;
        uint32_t ring_bytes, gpu_id, type, percent, priority, id;
    } *request = argument;
    int gpu = gpu_of_id(request->gpu_id);
    if (gpu == HOST || request->type == TYPE_PM4)
        return EINVAL;
    struct queue *queue = malloc(sizeof *queue);
    if (!queue)
        return ENOMEM;
    *queue = (struct queue){.gpu = gpu,
                            .is_sdma = request->type != TYPE_AQL,
                            .ring = memory_at(request->ring, request->ring_bytes),
                            .ring_bytes = request->ring_bytes,
                            .write_index = memory_at(request->write_index, 8),
                            .read_index = memory_at(request->read_index, 8)};

    pthread_mutex_lock(&lock);
    unsigned id = 0;
    while (id < DOORBELLS_PER_GPU && queues[id])
        id++;
    int error = ENOMEM;
    if (id < DOORBELLS_PER_GPU) {
        queue->number = queues_created++;
        queue->doorbell_id = id;
        queue->doorbell = memory_doorbell(gpu, id, &request->doorbell_offset);
        /* An AQL doorbell holds the index of the last packet, an SDMA doorbell a count of bytes. */
        *queue->doorbell = queue->is_sdma ? 0 : UINT64_MAX;
        error = start(queue);
    }
    if (error) {
        free(queue);
    } else {
        queues[id] = queue;
        request->id = id;
        log_record("queue", "\"gpu\":%d,\"queue\":%u,\"kind\":\"%s\",\"ring_bytes\":%u", gpu, queue->number,
                   queue->is_sdma ? "sdma" : "aql", queue->ring_bytes);
    }
    pthread_mutex_unlock(&lock);
    return error;
}

int ioctl_destroy_queue(void *argument)
{
    uint32_t id = *(uint32_t *)argument;
    pthread_mutex_lock(&lock);
    struct queue *queue = id < DOORBELLS_PER_GPU ? queues[id] : NULL;
    int error = queue ? 0 : EINVAL;
    if (queue) {
        queue->destroyed = true;
        pthread_join(queue->thread, NULL); /* the runtime frees the ring next */
        queues[id] = NULL;
        free(queue);
    }
    pthread_mutex_unlock(&lock);
    return error;
}
