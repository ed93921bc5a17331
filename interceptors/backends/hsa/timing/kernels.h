/* The kernels of the executables that are loaded. */
#ifndef HSA_TIMING_KERNELS_H
#define HSA_TIMING_KERNELS_H

#include "agents.h"
#include "iprof/events.h"

struct kernel {
    struct iprof_operation operation; /* kind, name, registers and wave size */
    uint64_t symbol_hash;             /* unlike the name's id, the same in every run */
    uint32_t argument_bytes;
    bool is_selected; /* by --include and --exclude */
};

/* During OnLoad(). */
void kernels_load(void);

/* The kernel that a packet for `gpu` points to. Only its first dispatch takes a lock. */
struct kernel kernel_at(uint64_t kernel_object, const struct gpu *gpu);

/* The same for a copy or fill, whichever engine carries it out. */
struct kernel kernel_of_transfer(enum iprof_direction direction);

#endif
