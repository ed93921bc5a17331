/* What ROCr exports after 7.2, as newer_rocr.c imitates it. The layouts are those of AMD's development
 * branch. */
#pragma once

#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>

typedef void error_callback(hsa_status_t status, hsa_queue_t *queue, void *data);

enum {
    ENGINE_COMPUTE,
    ENGINE_DMA
};
struct queue_descriptor {
    uint16_t version, flags;
    uint8_t engine;
    uint32_t ring_bytes, priority;
    error_callback *callback;
    void *data;
    hsa_queue_t *queue;
    const uint32_t *cu_mask;
    uint32_t type, scratch_bytes, cu_mask_bits;
    uint8_t reserved[36];
};
hsa_status_t hsa_amd_queue_create(hsa_agent_t agent, struct queue_descriptor *descriptors, uint32_t count);

enum {
    QUEUE_INFO_USE_COUNT = 2,
    QUEUE_INFO_HARDWARE_ID
};
hsa_status_t hsa_amd_counted_queue_acquire(hsa_agent_t agent, hsa_queue_type_t type,
                                           hsa_amd_queue_priority_t priority, error_callback *callback,
                                           void *data, uint64_t flags, hsa_queue_t **queue);
hsa_status_t hsa_amd_counted_queue_release(hsa_queue_t *queue);

enum {
    COPY_LINEAR,
    COPY_BROADCAST
};
/* With `entries`, the targets and their agents are lists; for COPY_LINEAR, so are the sources and the sizes.
 */
struct copy_operation {
    uint16_t version, type, entries, traffic_class;
    hsa_signal_t signal;
    void *source;
    hsa_agent_t source_agent;
    union {
        hsa_agent_t target_agent;
        hsa_agent_t *target_agents;
    };
    void *target;
    union {
        size_t bytes;
        size_t *sizes;
    };
    uint64_t rest[9];
};
hsa_status_t hsa_amd_memory_async_batch_copy(const struct copy_operation *operations, uint32_t count,
                                             uint32_t dependency_count, const hsa_signal_t *dependencies);

/* For the tests only: what a queue was last given, which ROCr 7.2 does not tell. */
struct queue_settings {
    const hsa_queue_t *queue;
    int priority;
    uint32_t mask; /* of the first 32 CUs */
};
struct queue_settings *newer_rocr_settings_of(const hsa_queue_t *queue);

/* hsa_amd_queue_get_info(), which old headers lack. */
hsa_status_t newer_rocr_queue_info(hsa_queue_t *queue, int attribute, void *value);

/* ROCr's tables: the root's slots hold the others. */
struct table {
    uint32_t major, bytes, step, reserved;
    void *slots[];
};
int rocprofiler_register_library_api_table(const char *name, void *import_function, uint32_t version,
                                           void **tables, uint64_t table_count, void *id);
