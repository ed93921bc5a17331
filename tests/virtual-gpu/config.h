/* The machine that is presented, read once from these variables. See also docs/develop/virtual-gpu.md.
 *
 *   VGPU_MODEL             a model of config.c
 *   VGPU_GPUS              the number of GPUs, 1 to 8
 *   VGPU_LOG               the file to append the log to: see log.h. FILE.usage is made beside it.
 *   VGPU_KFD_MINOR         the version of the driver's interface, 11 to 17
 *   VGPU_EAGER=1           a packet starts as soon as it is valid, before its doorbell
 *   VGPU_OVERLAP_NS        a waiting kernel starts this long before the one ahead ends; with 0 they touch
 *   VGPU_HANG              kernels whose names contain this text never finish
 *   VGPU_CLOCK_OFFSET_NS   shifts the GPU's counter, which ROCr corrects
 *   VGPU_CLOCK_SKEW_PPM    changes its rate, likewise
 *   VGPU_STAMP_BIAS_NS     shifts only the stamps, so that a kernel may seem to start before its launch
 *
 * With HSA_XNACK=1, a kernel faults once on each page that its GPU has not mapped and that a pointer
 * argument reaches. A discrete GPU also migrates the page. A prefetch maps the pages beforehand.
 *
 *   VGPU_FAULT_PAGES       how far a pointer reaches, unless it is into a managed allocation
 *   VGPU_XNACK=0           the driver lacks XNACK
 *   VGPU_SMI=0             it lacks its stream of events
 *   VGPU_SMI_FIFO_BYTES    events are dropped once this much is unread, as by the real driver. Otherwise the
 *                          GPU waits up to 5 s for a reader.
 *   VGPU_NEIGHBOUR=1       another process causes the same events, which a reader with CAP_SYS_ADMIN gets
 *   VGPU_FAILING_MIGRATION a migration's end has an error code, and every so many report a failure
 *   VGPU_EVICTIONS         the queues of this many kernels, the first, are evicted
 *
 * Half of an XCC's PC samples fall on one instruction, another for each XCC, and the rest go round the
 * kernel. A third of the stochastic ones issue, the commonest stall is for memory, and 2 in 23 are invalid.
 *
 *   VGPU_PC_SAMPLING=0     the driver lacks PC sampling
 *   VGPU_PC_SAMPLING_MINOR its version. Stochastic sampling takes 3, or 4 on gfx950.
 *   VGPU_PC_OVERFLOW       so many samples are lost each time that the buffer fills, before ROCr is told.
 *                          After those, the GPU waits up to 5 s for room.
 */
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
    unsigned pc_overflow;
    int smi_fifo_bytes; /* 0: events are never dropped */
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
