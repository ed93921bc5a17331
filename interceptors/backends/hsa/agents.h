/* The GPUs of the runtime that is up. */
#ifndef HSA_AGENTS_H
#define HSA_AGENTS_H

#include "iprof/api.h"
#include "rocr.h"

/* Stays valid for the life of the process. */
struct gpu {
    hsa_agent_t agent;
    uint32_t device;   /* its id in the trace */
    char name[64];     /* "gfx942" */
    uint32_t xccs;     /* 0 if the runtime cannot say */
    uint32_t location; /* PCI bus, device and function */
    char uuid[24];
    char identity[32];
    uint32_t cooperative_users;
    hsa_queue_t *cooperative_queue;                                     /* see queues.c */
    struct pending_list *_Atomic pending_copies[IPROF_DIRECTION_COUNT]; /* see copies.c */
    struct counting *counting; /* see counters.c; NULL unless its kernels are counted */
};

/* During OnLoad(): finds the GPUs, and describes new ones in the trace. */
void agents_load(void);

/* NULL for a CPU, and for what is no agent. */
struct gpu *gpu_of(hsa_agent_t agent);

/* In ROCr's order; NULL after the last. */
struct gpu *gpu_at(uint32_t index);
uint32_t gpu_count(void);

/* The GPU's name in requests to the driver; 0 if it is not known. */
uint32_t gpu_driver_id(const struct gpu *gpu);

#endif
