/* One kernel on a GPU. No GPU code is executed: a kernel takes time, and the runtimes' own copy and fill
 * kernels are imitated on the CPU. */
#pragma once

#include "log.h"
#include "queue.h"

struct dispatch_packet {
    uint16_t header, setup;
    uint16_t workgroup[3], reserved;
    uint32_t grid[3];
    uint32_t scratch_bytes, lds_bytes;
    uint64_t kernel_object, arguments;
};

struct kernel_descriptor {
    uint32_t lds_bytes, scratch_bytes, argument_bytes, reserved;
    int64_t entry_offset;
};

struct kernel {
    char *name; /* mangled, without ".kd"; NULL for ROCr's own kernels, which come from no ELF file */
    const struct kernel_descriptor *descriptor;
    uint64_t load_base, entry, code_bytes;
};

struct dispatch {
    const struct queue *queue;
    const struct dispatch_packet *packet;
    uint64_t index;
    bool early;      /* taken before its doorbell */
    bool has_signal; /* a completion signal */
    struct kernel kernel;
    const uint64_t *arguments;
    uint64_t work_items;
    uint64_t start_ns, end_ns;
};

/* A log record that names a dispatch and goes on with the members in `format`. */
void dispatch_log(const char *type, const struct dispatch *dispatch, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Finds a kernel in the loaded code objects. The caller frees its name. */
struct kernel kernel_find(uint64_t kernel_object);

/* Moves the data if this is a copy or fill kernel of ROCr or HIP, and says what moved. */
bool blit_execute(const struct dispatch *dispatch, struct transfer *transfer);

/* Runs a dispatch whose members up to `has_signal`, and `start_ns`, are set; the start moves back by at most
 * `overlap_ns`. Logs it and sets `end_ns`. False if the queue was destroyed first. */
bool dispatch_run(struct dispatch *dispatch, uint64_t overlap_ns);
