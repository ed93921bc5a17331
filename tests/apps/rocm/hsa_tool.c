/* Somebody else's HSA_TOOLS_LIB. It counts the queues that are created and, with $HSA_TOOL_INTERCEPTS, makes
 * them intercept queues and counts their dispatches. */
#include <hsa/hsa.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

struct table {
    uint32_t major, bytes, step, reserved;
    void *slots[];
};
typedef void writer(const void *packets, uint64_t count);
typedef void handler(const void *packets, uint64_t count, uint64_t index, void *data, writer *write);

static __typeof__(hsa_queue_create) *next_create;
static hsa_status_t (*add_handler)(hsa_queue_t *queue, handler *handle, void *data);
static _Atomic unsigned queues, dispatches;

static void count_dispatches(const void *packets, uint64_t count, uint64_t index, void *data, writer *write)
{
    (void)index;
    (void)data;
    for (uint64_t i = 0; i < count; i++)
        dispatches += (uint8_t)((const hsa_kernel_dispatch_packet_t *)packets)[i].header ==
                      HSA_PACKET_TYPE_KERNEL_DISPATCH;
    write(packets, count);
}

static hsa_status_t create(hsa_agent_t agent, uint32_t size, hsa_queue_type32_t type,
                           void (*callback)(hsa_status_t, hsa_queue_t *, void *), void *data,
                           uint32_t private_bytes, uint32_t group_bytes, hsa_queue_t **queue)
{
    queues++;
    hsa_status_t status = next_create(agent, size, type, callback, data, private_bytes, group_bytes, queue);
    return status == HSA_STATUS_SUCCESS && add_handler ? add_handler(*queue, count_dispatches, NULL) : status;
}

bool OnLoad(struct table *root, uint64_t version, uint64_t failed_count, const char *const *failed_names)
{
    (void)version;
    (void)failed_count;
    (void)failed_names;
    struct table *core = root->slots[0], *amd = root->slots[1];
    next_create = core->slots[7];
    core->slots[7] = create;
    if (getenv("HSA_TOOL_INTERCEPTS")) {
        unsigned slot = amd->bytes >= sizeof *amd + 55 * sizeof(void *) ? 37 : 35;
        next_create = amd->slots[slot];
        add_handler = amd->slots[slot + 1];
    }
    return true;
}

void OnUnload(void)
{
    printf("value tool_queues %u\nvalue tool_dispatches %u\n", queues, dispatches);
}
