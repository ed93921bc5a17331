/* The plumbing of hsa-app: agents, pools, kernels and packets. Any failure ends the program. */
#pragma once

#include "app.h"

#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>

enum {
    MAX_GPUS = 16,
    WORKGROUP = 64
};

struct agent {
    hsa_agent_t handle;
    hsa_amd_memory_pool_t pool; /* for the host, the one that can hold kernel arguments */
    hsa_executable_t executable;
};

/* A kernel with its argument, ready to be dispatched any number of times. */
struct job {
    uint64_t kernel_object;
    void *arguments;
};

extern struct agent host, gpus[MAX_GPUS];
extern unsigned gpu_count;

void find_agents(void);

/* Memory that every GPU can reach. */
void *allocate(const struct agent *owner, size_t bytes);

struct job prepare(struct agent *gpu, const char *kernel, uint64_t ns);
hsa_queue_t *create_queue(const struct agent *gpu, uint32_t slots);
hsa_signal_t create_signal(void);
void wait_for(hsa_signal_t signal);
uint64_t to_ns(uint64_t system_ticks);

/* These write a packet, when there is room, and return its index. Safe on any thread. */
uint64_t write_packet(hsa_queue_t *queue, hsa_packet_type_t type, uint16_t setup, const void *packet);
uint64_t write_dispatch(hsa_queue_t *queue, struct job job, unsigned workgroups, hsa_signal_t completion);
uint64_t write_barrier(hsa_queue_t *queue, hsa_signal_t dependency, hsa_signal_t completion);
void ring(hsa_queue_t *queue, uint64_t index);

/* Waits, through a barrier, for everything on the queue. */
void drain(hsa_queue_t *queue);

#define NO_SIGNAL ((hsa_signal_t){0})
