/* How --pc-sampling's samples are stored. Part of the trace format. */
#ifndef IPROF_PC_SAMPLE_H
#define IPROF_PC_SAMPLE_H

#include <stdint.h>

enum iprof_pc_method {
    IPROF_PC_HOST_TRAP,  /* its interval is in microseconds */
    IPROF_PC_STOCHASTIC, /* in cycles */
};

/* More values of IPROF_TOTAL_SAMPLER, and one of IPROF_TOTAL_PC. */
enum {
    IPROF_SAMPLER_INVALID = 5, /* samples that the hardware marked so, and that were dropped */
    IPROF_SAMPLER_METHOD = 7,
    IPROF_PC_WAVES = 2, /* the sum of the samples' waves on the CU */
};

/* A sample's state. All but the XCC are 0 unless it is stochastic. The key of IPROF_TOTAL_PC has it without
 * the waves. Classes of instruction and reasons for a stall are numbered as by the hardware. */
#define IPROF_PC_XCC(state) ((state)&0xf)
#define IPROF_PC_HAS_STATE (1u << 4)
#define IPROF_PC_ISSUED (1u << 5)
#define IPROF_PC_CLASS_SHIFT 6   /* 4 bits: counts if it issued */
#define IPROF_PC_REASON_SHIFT 10 /* 3 bits: counts if it did not */
#define IPROF_PC_WAVES_SHIFT 13  /* 6 bits */
#define IPROF_PC_STATE_BITS 19
#define IPROF_PC_CLASS(state) ((state) >> IPROF_PC_CLASS_SHIFT & 0xf)
#define IPROF_PC_REASON(state) ((state) >> IPROF_PC_REASON_SHIFT & 7)
#define IPROF_PC_WAVE_COUNT(state) ((state) >> IPROF_PC_WAVES_SHIFT & 0x3f)

/* Where a dispatch's packet lay: its queue's doorbell and its slot in the ring that the GPU reads. Never 0.
 * Slots are used again, so it takes a time too to tell one dispatch. */
static inline uint64_t iprof_packet_place(uint32_t doorbell, uint32_t slot)
{
    return (uint64_t)1 << 35 | (uint64_t)(doorbell & 0x3ff) << 25 | (slot & 0x1ffffff);
}

/* The `samples` of a `pc_samples` event are a series of these. */
struct iprof_pc_sample {
    uint64_t time_ns, exec_mask;
    uint64_t position; /* the code object's id above the 32 bits of an address in its file */
    uint64_t tag;      /* the packet's place above the state */
};

#endif
