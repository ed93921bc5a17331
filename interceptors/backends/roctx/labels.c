#include "labels.h"

#include <stdlib.h>
#include <string.h>

#include "backends/hip/labels.h"
#include "backends/hsa/labels.h"
#include "core/guest/map.h"
#include "core/markers/range.h"
#include "core/record/definitions.h"
#include "core/record/thread.h"

#define MAX_HIP_DEVICES 128

static char *_Atomic waiting[MAX_HIP_DEVICES];
static _Atomic bool any_waiting;

/* Pools give a thread or a stream its name again for every task, and a definition takes room for good. */
static void label(enum iprof_label_target target, uint32_t id, const char *name)
{
    static struct map given;
    if (!id || !name)
        return;
    uint64_t key = (uint64_t)target << 32 | id;
    void *hash = (void *)(uintptr_t)hash_bytes(this_process.id, name, strlen(name));
    if (map_get(&given, key) == hash)
        return;
    map_set(&given, key, hash);
    DEFINE(label, .target = target, .id = id, .text = name);
}

void label_thread(const char *name)
{
    label(IPROF_LABEL_THREAD, thread_id(), name);
}

void label_agent(const struct hsa_agent_s *agent, const char *name)
{
    /* The struct is nothing but a handle. */
    if (agent && hsa_agent_device)
        label(IPROF_LABEL_DEVICE, hsa_agent_device(*(const uint64_t *)agent), name);
}

void label_stream(const struct ihipStream_t *stream, const char *name)
{
    if (hip_stream_number)
        label(IPROF_LABEL_STREAM, hip_stream_number(stream), name);
}

void label_hip_device(int ordinal, const char *name)
{
    if (!hip_device_id || !name || ordinal < 0 || ordinal >= MAX_HIP_DEVICES)
        return;
    free(atomic_exchange(&waiting[ordinal], strdup(name)));
    any_waiting = true;
    ranges_join_core();
    labels_retry();
}

void labels_retry(void)
{
    /* Once there is a first device, an ordinal that has none never will. */
    if (likely(!atomic_load_explicit(&any_waiting, memory_order_relaxed)) || !hip_device_id(0))
        return;
    any_waiting = false;
    for (int ordinal = 0; ordinal < MAX_HIP_DEVICES; ordinal++) {
        char *name = atomic_exchange(&waiting[ordinal], NULL);
        if (name)
            label(IPROF_LABEL_DEVICE, hip_device_id(ordinal), name);
        free(name);
    }
}
