/* The machine that is presented, read once from the VGPU_* variables (docs/develop/virtual-gpu.md). */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    MAX_GPUS = 8,
    MAX_XCCS = 8,
    PAGE_BYTES = 4096,
    FIRST_RENDER_MINOR = 128,
    HOST = -1
};
enum {
    GFX90A = 90010,
    GFX942 = 90402,
    GFX950 = 90500
};

struct model {
    const char *name;
    const char *product;
    const char *compute_partition; /* NULL where the GPU has no partitions */
    unsigned gfx_version;
    unsigned device_id;
    unsigned xccs;
    unsigned engines_per_xcc; /* shader engines */
    unsigned cus_per_engine;  /* as designed: some are fused off */
    unsigned cus;
    unsigned gpus_per_card;
    unsigned vram_gib;
    unsigned clock_mhz;
    bool apu;
};

struct config {
    const struct model *model;
    unsigned gpus;
    unsigned kfd_minor;
    const char *log_path; /* may be NULL */
    const char *hang;     /* part of a kernel's name, or NULL */
    bool eager;
    int64_t overlap_ns; /* negative: kernels on a queue are apart */
    int64_t clock_offset_ns;
    int64_t clock_skew_ppm;
    int64_t stamp_bias_ns;
    bool xnack, smi, pc_sampling; /* whether the driver offers them */
    unsigned pc_sampling_minor;   /* of the sampling interface's version */
    int smi_fifo_bytes;           /* 0: events are never dropped */
    unsigned fault_pages;
    unsigned evictions;
    bool neighbour;             /* another process causes the same events */
    unsigned failing_migration; /* every so many fail; 0: the driver is too old to say */
};

/* Safe on any thread. A bad variable ends the process with a message. */
const struct config *config(void);

/* The driver's name for GPU number `gpu`, and back: HOST if there is no such GPU. */
uint32_t gpu_id_of(int gpu);
int gpu_of_id(uint32_t gpu_id);

/* Says what the emulator cannot go on with, and aborts, as the runtime does after a GPU fault. */
_Noreturn void fatal(const char *format, ...) __attribute__((format(printf, 1, 2)));
